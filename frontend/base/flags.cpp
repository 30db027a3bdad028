#include "frontend/base/flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "emu/debug/text.h"
#include "emu/host/comma_list.h"
#include "emu/host/file.h"
#include "frontend/base/qemu_names.h"

namespace glassbox::frontend {

namespace {

// Levenshtein's
std::size_t editDistance(std::string_view first, std::string_view second) {
    std::vector<std::size_t> row(second.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : first) {
        std::size_t diagonal = row[0]++;
        for (std::size_t at = 1; at < row.size(); ++at) {
            const std::size_t replaced = diagonal + (letter == second[at - 1] ? 0 : 1);
            diagonal = row[at];
            row[at] = std::min({replaced, row[at] + 1, row[at - 1] + 1});
        }
    }
    return row.back();
}

std::string_view withoutDashes(std::string_view flag) {
    return flag.substr(flag.starts_with("--") ? 2 : flag.starts_with('-') ? 1 : 0);
}

const Flag& findFlag(std::string_view spelling, std::span<const Flag> flags) {
    const std::string_view name = withoutDashes(spelling);
    const auto found = std::ranges::find_if(flags, [name](const Flag& flag) {
        return name == withoutDashes(flag.name) || (!name.empty() && name == withoutDashes(flag.alias));
    });
    if (found == flags.end()) {
        if (std::ranges::count(flags, "-machine", &Flag::alias) != 0) {  // These flags stand in for QEMU's.
            refuseIfQemus(QemuName::Flag, name);
        }
        std::vector<std::string> names;
        std::ranges::transform(flags, std::back_inserter(names),
                               [](const Flag& flag) { return std::string(flag.name); });
        throw emu::InputError(fmt::format("unknown or unsupported flag {}; see --help{}",
                                          emu::quote(spelling), suggestion(spelling, names)));
    }
    return *found;
}

}  // namespace

std::string suggestion(std::string_view word, std::span<const std::string> names) {
    const auto distance = [word](std::string_view name) { return editDistance(word, name); };
    const auto nearest = std::ranges::min_element(names, {}, distance);
    const bool isNear =
        nearest != names.end() && 2 * distance(*nearest) <= std::max(word.size(), nearest->size());
    return isNear ? fmt::format("; did you mean {}?", emu::quote(*nearest)) : "";
}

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
    const std::optional<u64> count = emu::parseNumber(text, 10);
    return count ? *count : throw emu::InputError("expected a whole number from 0 to 2^64 - 1");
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
    const double seconds = emu::parseWhole<double>(text, std::chars_format::fixed).value_or(0);
    if (!(seconds > 0) || seconds > 1e9) {
        throw emu::InputError("expected a number of seconds above zero and up to 10^9, such as 30 or 0.5");
    }
    return std::chrono::ceil<std::chrono::nanoseconds>(std::chrono::duration<double>{seconds});
}

}  // namespace glassbox::frontend
