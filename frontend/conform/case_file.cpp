#include "frontend/conform/case_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "devices/boards/bare.h"
#include "emu/debug/text.h"

namespace glassbox::conform {

namespace {

using devices::BareBoard;
using emu::quote;
using Json = nlohmann::json;

[[noreturn]] void reject(std::string_view key, std::string_view cause) {
    throw emu::InputError(fmt::format("{} {}", quote(key), cause));
}

const Json& required(const Json& object, const char* key) {
    if (!object.contains(key)) {
        reject(key, "is missing");
    }
    return object[key];
}

const std::string& textOf(const Json& value, std::string_view key) {
    if (!value.is_string()) {
        reject(key, "must be a string");
    }
    return value.get_ref<const std::string&>();
}

const Json::object_t& membersOf(const Json& value, std::string_view key) {
    if (!value.is_object()) {
        reject(key, "must be an object");
    }
    return value.get_ref<const Json::object_t&>();
}

ir::Bits hexOf(std::string_view digits, std::string_view key) {
    try {
        return parseHex(digits);
    } catch (const emu::InputError& cause) {
        reject(key, cause.what());
    }
}

std::vector<u8> parseBytes(const Json& value, std::string_view key) {
    std::string digits = textOf(value, key);
    std::erase(digits, ' ');
    if (digits.size() % 2 != 0) {
        reject(key, "has an odd number of hex digits");
    }
    std::vector<u8> bytes;
    for (std::size_t index = 0; index < digits.size(); index += 2) {
        bytes.push_back(hexOf({&digits[index], 2}, key).low());
    }
    return bytes;
}

ir::Bits parseNumber(std::string_view text, std::string_view key) {
    if (text.size() < 3 || !(text.starts_with("0x") || text.starts_with("0X"))) {
        reject(key, "must be a hex number that starts with 0x");
    }
    return hexOf(text.substr(2), key);
}

std::vector<RegisterValue> parseRegisters(const Json::object_t& members) {
    std::vector<RegisterValue> values;
    for (const auto& [name, value] : members) {
        values.push_back({emu::lowerCase(name), parseNumber(textOf(value, name), name)});
    }
    std::ranges::stable_sort(values, {}, &RegisterValue::name);  // FSW says which register is ST0.
    return values;
}

// A mask with no value checks nothing, but its name must still be that of a register.
void applyMasks(std::vector<RegisterValue>& registers, const std::vector<RegisterValue>& masks) {
    for (const RegisterValue& mask : masks) {
        const auto found = std::ranges::find(registers, mask.name, &RegisterValue::name);
        if (found != registers.end()) {
            found->mask = mask.value;
        } else {
            registers.push_back({mask.name, mask.value, ir::Bits{}});
        }
    }
}

std::vector<RamValue> parseRam(const Json::object_t& members, bool isPrivileged) {
    const u64 base = isPrivileged ? 0 : BareBoard::kRamBase;
    const u64 size = isPrivileged ? BareBoard::kPrivilegedRamBytes : BareBoard::kRamBytes;
    std::vector<RamValue> ram;
    for (const auto& [key, value] : members) {
        const ir::Bits address = parseNumber(key, key);
        std::vector<u8> bytes = parseBytes(value, key);
        const u64 offset = address.low() - base;
        if (address != address.truncated(64) || offset > size || bytes.size() > size - offset) {
            reject(key, fmt::format("reaches outside RAM, which is {:#x} to {:#x}", base, base + size - 1));
        }
        ram.push_back({address.low(), std::move(bytes)});
    }
    return ram;
}

// A misspelt key is refused, since the case would otherwise pass without checking what it was meant to.
State parseState(const Json& state, std::string_view name, bool isPrivileged) {
    State parsed;
    std::vector<RegisterValue> masks;
    for (const auto& [key, value] : membersOf(state, name)) {
        if (key == "regs") {
            parsed.registers = parseRegisters(membersOf(value, key));
        } else if (key == "mask") {
            masks = parseRegisters(membersOf(value, key));
        } else if (key == "ram") {
            parsed.ram = parseRam(membersOf(value, key), isPrivileged);
        } else if (key != "exception" || name != "final") {
            reject(name, fmt::format("has the unknown key {}", quote(key)));
        }
    }
    if (name == "final") {
        applyMasks(parsed.registers, masks);
    }
    return parsed;
}

Json parseObject(std::string_view line) {
    std::string cause = "not a JSON object";
    try {
        if (Json json = Json::parse(line); json.is_object()) {
            return json;
        }
    } catch (const Json::parse_error& error) {
        cause = fmt::format("invalid JSON at column {}", error.byte);
    } catch (const Json::out_of_range&) {
        cause = "a JSON number is out of range";
    }
    throw emu::InputError(cause +
                          "; a case file is UTF-8 text with one object on each line, and this is no other "
                          "format of tests either");
}

bool parsePrivilege(const Json& json) {
    if (json.contains("privileged") && !json["privileged"].is_boolean()) {
        reject("privileged", "must be true or false");
    }
    return json.value("privileged", false);
}

std::optional<u64> parseSteps(const Json& json) {
    if (!json.contains("steps")) {
        return std::nullopt;
    }
    if (!json["steps"].is_number_unsigned() || json["steps"] == 0 || json["steps"] > Test::kMostSteps) {
        reject("steps", fmt::format("must be a number from 1 to {}", Test::kMostSteps));
    }
    return json["steps"].get<u64>();
}

// None if the assembler is to make it.
std::vector<u8> parseCode(const Json& json) {
    if (!json.contains("code") && json.contains("asm")) {
        return {};
    }
    std::vector<u8> code = parseBytes(required(json, "code"), "code");
    if (code.empty() || code.size() >= BareBoard::kRamBytes) {
        reject("code", fmt::format("must have from 1 to {} bytes", BareBoard::kRamBytes - 1));
    }
    return code;
}

Test parseCase(std::string_view line) {
    const Json json = parseObject(line);
    Test parsed{
        .name = textOf(required(json, "name"), "name"),
        .isa = emu::lowerCase(textOf(required(json, "isa"), "isa")),
        .assembly = json.contains("asm") ? textOf(json["asm"], "asm") : "",
        .code = parseCode(json),
        .isPrivileged = parsePrivilege(json),
    };
    std::vector<std::string_view> isas{kIsas.begin(), kIsas.end()};
    if (parsed.isPrivileged) {
        parsed.steps = parseSteps(json);
    } else {
        std::erase(isas, "x86-16");  // Real mode has no user programs.
    }
    if (std::ranges::count(isas, parsed.isa) == 0) {
        reject("isa", fmt::format("is {}, not one of {}", quote(parsed.isa), fmt::join(isas, ", ")));
    }
    if (json.contains("initial")) {
        parsed.initial = parseState(json["initial"], "initial", parsed.isPrivileged);
    }
    parsed.expected = parseState(required(json, "final"), "final", parsed.isPrivileged);
    if (json["final"].contains("exception")) {
        const ir::Bits number = parseNumber(textOf(json["final"]["exception"], "exception"), "exception");
        if (number != number.truncated(8)) {
            reject("exception", "has more than 8 bits");
        }
        parsed.exception = number.low();
    }
    const std::string_view words = emu::trimmed(parsed.assembly.empty() ? parsed.name : parsed.assembly);
    parsed.opcode = {parsed.isa + " cases", emu::lowerCase(words.substr(0, words.find_first_of(" \t;")))};
    return parsed;
}

class CaseFile final : public Source {
public:
    explicit CaseFile(Input& input) : input_(input) {}

    std::optional<Test> next() override {
        const std::optional<std::string_view> line = input_.nextLine();
        if (!line) {
            return std::nullopt;
        }
        try {
            Test test = parseCase(*line);
            test.position = input_.lineNumber();
            return test;
        } catch (const emu::InputError& cause) {
            input_.failAtLine(cause.what());
        }
    }

private:
    Input& input_;
};

}  // namespace

std::unique_ptr<Source> readCases(Input& input) { return std::make_unique<CaseFile>(input); }

}  // namespace glassbox::conform
