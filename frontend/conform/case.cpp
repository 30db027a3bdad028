#include "frontend/conform/case.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "devices/boards/bare.h"
#include "emu/host/file.h"

namespace glassbox::conform {

namespace {

using devices::BareBoard;
using emu::quote;
using Json = nlohmann::json;

[[noreturn]] void reject(std::string_view key, std::string_view cause) {
    throw emu::InputError(fmt::format("{} {}", quote(key), cause));
}

std::string lowerCase(std::string text) {
    std::ranges::transform(text, text.begin(), [](u8 letter) { return std::tolower(letter); });
    return text;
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

u8 hexDigit(char digit, std::string_view key) {
    u8 value = 0;
    if (std::from_chars(&digit, &digit + 1, value, 16).ec != std::errc{}) {
        reject(key, fmt::format("has {}, which is not a hex digit", quote({&digit, 1})));
    }
    return value;
}

std::vector<u8> parseBytes(const Json& value, std::string_view key) {
    std::string digits = textOf(value, key);
    std::erase(digits, ' ');
    if (digits.size() % 2 != 0) {
        reject(key, "has an odd number of hex digits");
    }
    std::vector<u8> bytes;
    for (std::size_t index = 0; index < digits.size(); index += 2) {
        bytes.push_back(hexDigit(digits[index], key) << 4 | hexDigit(digits[index + 1], key));
    }
    return bytes;
}

ir::Bits parseNumber(std::string_view text, std::string_view key) {
    if (text.size() < 3 || !(text.starts_with("0x") || text.starts_with("0X"))) {
        reject(key, "must be a hex number that starts with 0x");
    }
    const std::string_view digits = text.substr(2);
    if (digits.size() > 2 * sizeof(ir::Bits)) {
        reject(key, "has too many digits");
    }
    ir::Bits number;
    for (unsigned index = 0; index < digits.size(); ++index) {
        number.setLane(4, index, hexDigit(digits[digits.size() - 1 - index], key));
    }
    return number;
}

RegisterValues parseRegisters(const Json::object_t& members) {
    RegisterValues values;
    for (const auto& [name, value] : members) {
        values[lowerCase(name)] = parseNumber(textOf(value, name), name);
    }
    return values;
}

std::map<u64, std::vector<u8>> parseRam(const Json::object_t& members) {
    std::map<u64, std::vector<u8>> ram;
    for (const auto& [key, value] : members) {
        const ir::Bits address = parseNumber(key, key);
        std::vector<u8> bytes = parseBytes(value, key);
        const u64 offset = address.low() - BareBoard::kRamBase;
        if (address != address.truncated(64) || offset > BareBoard::kRamBytes ||
            bytes.size() > BareBoard::kRamBytes - offset) {
            reject(key, fmt::format("reaches outside RAM, which is {:#x} to {:#x}", BareBoard::kRamBase,
                                    BareBoard::kRamBase + BareBoard::kRamBytes - 1));
        }
        ram[address.low()] = std::move(bytes);
    }
    return ram;
}

// A misspelt key is refused, since the case would otherwise pass without checking what it was meant to.
CaseState parseState(const Json& state, std::string_view name) {
    CaseState parsed;
    for (const auto& [key, value] : membersOf(state, name)) {
        if (key == "regs") {
            parsed.registers = parseRegisters(membersOf(value, key));
        } else if (key == "mask") {
            parsed.masks = parseRegisters(membersOf(value, key));
        } else if (key == "ram") {
            parsed.ram = parseRam(membersOf(value, key));
        } else {
            reject(name, fmt::format("has the unknown key {}", quote(key)));
        }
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
    throw emu::InputError(cause + "; a case file is UTF-8 text with one object on each line");
}

}  // namespace

Case parseCase(std::string_view line) {
    const Json json = parseObject(line);
    Case parsed{
        .name = textOf(required(json, "name"), "name"),
        .isa = lowerCase(textOf(required(json, "isa"), "isa")),
        .assembly = json.contains("asm") ? textOf(json["asm"], "asm") : "",
        .code = parseBytes(required(json, "code"), "code"),
    };
    if (std::ranges::count(kIsas, parsed.isa) == 0) {
        reject("isa", fmt::format("is {}, not one of {}", quote(parsed.isa), fmt::join(kIsas, ", ")));
    }
    if (parsed.code.empty() || parsed.code.size() >= BareBoard::kRamBytes) {
        reject("code", fmt::format("must have from 1 to {} bytes", BareBoard::kRamBytes - 1));
    }
    if (json.contains("initial")) {
        parsed.initial = parseState(json["initial"], "initial");
    }
    parsed.expected = parseState(required(json, "final"), "final");
    return parsed;
}

}  // namespace glassbox::conform
