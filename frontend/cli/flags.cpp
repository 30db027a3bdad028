#include "frontend/cli/flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "emu/host/comma_list.h"
#include "emu/host/file.h"
#include "frontend/cli/property_list.h"

namespace glassbox::cli {

namespace {

std::string_view withoutDashes(std::string_view flag) {
    return flag.substr(flag.starts_with("--") ? 2 : flag.starts_with('-') ? 1 : 0);
}

const Flag& findFlag(std::string_view spelling, std::span<const Flag> flags) {
    const std::string_view name = withoutDashes(spelling);
    const auto found = std::ranges::find_if(flags, [name](const Flag& flag) {
        return name == withoutDashes(flag.name) || (!name.empty() && name == withoutDashes(flag.alias));
    });
    if (found == flags.end()) {
        std::vector<std::string> names;
        std::ranges::transform(flags, std::back_inserter(names),
                               [](const Flag& flag) { return std::string(flag.name); });
        throw emu::InputError(fmt::format("unknown or unsupported flag {}; see --help{}",
                                          emu::quote(spelling), suggestion(spelling, names)));
    }
    return *found;
}

}  // namespace

std::vector<std::string_view> parseFlags(Arguments arguments, std::span<const Flag> flags) {
    std::vector<std::string_view> others;
    for (auto next = arguments.begin(); next != arguments.end();) {
        const std::string_view argument = *next++;
        if (!argument.starts_with('-')) {
            others.push_back(argument);
            continue;
        }
        const std::string_view spelling = argument.substr(0, argument.find('='));
        const Flag& flag = findFlag(spelling, flags);
        std::string_view value;
        if (spelling != argument) {
            if (flag.value.empty()) {
                throw emu::InputError(fmt::format("{} takes no value", spelling));
            }
            value = argument.substr(spelling.size() + 1);
        } else if (!flag.value.empty()) {
            if (next == arguments.end()) {
                throw emu::InputError(fmt::format("{} needs a value: {}", spelling, flag.value));
            }
            value = *next++;
        }
        try {
            flag.apply(value);
        } catch (const emu::InputError& cause) {
            throw emu::InputError(fmt::format("{} {}: {}", spelling, emu::quote(value), cause.what()));
        }
    }
    return others;
}

// Makefiles look for a flag at the start of a line, where QEMU has it.
void printHelp(std::string_view usage, std::span<const Flag> flags) {
    fmt::print("usage: {}\n\n", usage);
    for (const Flag& flag : flags) {
        const std::string form =
            fmt::format("{}{}{} {}", flag.name, flag.alias.empty() ? "" : ", ", flag.alias, flag.value);
        fmt::print("{:<26} {}\n", form, flag.help);
    }
}

u64 parseCount(std::string_view text) {
    const bool isHex = text.starts_with("0x") || text.starts_with("0X");
    const char* const end = text.data() + text.size();
    u64 count = 0;
    const auto result = std::from_chars(text.data() + (isHex ? 2 : 0), end, count, isHex ? 16 : 10);
    if (result.ec != std::errc{} || result.ptr != end) {
        throw emu::InputError("expected a whole number from 0 to 2^64 - 1");
    }
    return count;
}

std::vector<ir::NamedPass> parsePasses(std::string_view list) {
    std::vector<ir::NamedPass> passes;
    if (list == "none") {
        return passes;
    }
    for (const std::string& name : emu::splitAtCommas(list)) {
        const auto* pass = std::ranges::find(ir::kPasses, name, &ir::NamedPass::name);
        if (pass == ir::kPasses.end()) {
            std::vector<std::string_view> names;
            std::ranges::transform(ir::kPasses, std::back_inserter(names), &ir::NamedPass::name);
            throw emu::InputError(fmt::format("expected none, or some of {}", fmt::join(names, ", ")));
        }
        passes.push_back(*pass);
    }
    return passes;
}

u64 parseSize(std::string_view text) {
    constexpr std::string_view kSuffixes = "BKMGT";
    const char* const end = text.data() + text.size();
    double number = 0;
    const auto result = std::from_chars(text.data(), end, number, std::chars_format::fixed);
    const std::size_t power =
        kSuffixes.find(result.ptr == end ? 'M' : std::toupper(static_cast<u8>(*result.ptr)));
    if (result.ec != std::errc{} || end - result.ptr > 1 || power == std::string_view::npos ||
        !(number > 0)) {
        throw emu::InputError("expected a size above zero, such as 512, 512M or 1.5G");
    }
    return std::min(std::ceil(std::ldexp(number, 10 * power)), 0x1p63);
}

std::chrono::nanoseconds parseDuration(std::string_view text) {
    const char* const end = text.data() + text.size();
    double seconds = 0;
    const auto result = std::from_chars(text.data(), end, seconds, std::chars_format::fixed);
    if (result.ec != std::errc{} || result.ptr != end || !(seconds > 0) || seconds > 1e9) {
        throw emu::InputError("expected a number of seconds above zero and up to 10^9, such as 30 or 0.5");
    }
    return std::chrono::ceil<std::chrono::nanoseconds>(std::chrono::duration<double>{seconds});
}

bool Property::choose(std::string_view yes, std::string_view no) const {
    if (value != yes && value != no) {
        throw emu::InputError(fmt::format("expected {0}={1} or {0}={2}", key, yes, no));
    }
    return value == yes;
}

void Property::refuse() const {
    throw emu::InputError(fmt::format("the property {} is not supported", emu::quote(text())));
}

std::vector<Property> parseProperties(std::string_view text, std::string_view impliedKey) {
    std::vector<Property> properties;
    for (const std::string& item : emu::splitAtCommas(text)) {
        const std::size_t equals = item.find('=');
        properties.push_back(equals == std::string::npos
                                 ? Property{std::string(impliedKey), item}
                                 : Property{item.substr(0, equals), item.substr(equals + 1)});
    }
    return properties;
}

}  // namespace glassbox::cli
