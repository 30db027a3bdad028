// The JSON form of the tests, and their metadata.

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "emu/debug/text.h"
#include "frontend/conform/single_step/companions.h"

namespace glassbox::conform::single_step {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kMaxObjectBytes = 16 << 20;

const Json& member(const Json& object, const char* key, Json::value_t type) {
    if (!object.contains(key) || object[key].type() != type) {
        throw emu::InputError(fmt::format(
            "\"{}\" must be {} {}", key, type == Json::value_t::string ? "a" : "an", Json(type).type_name()));
    }
    return object[key];
}

const Json& objectAt(const Json& object, const char* key) {
    return member(object, key, Json::value_t::object);
}
const Json& arrayAt(const Json& object, const char* key) { return member(object, key, Json::value_t::array); }

u32 numberOf(const Json& value, unsigned bits, std::string_view what) {
    if (!value.is_number_unsigned() || value.get<u64>() > lowMask(bits)) {
        throw emu::InputError(fmt::format("{} must be a whole number of at most {} bits", what, bits));
    }
    return value.get<u32>();
}

Register registerNamed(std::string_view name, bool isWide) {
    for (unsigned id = 0; id < kRegisterNames.size(); ++id) {
        const bool hasPrefix = isWide && !isSegment(id);
        if (name.starts_with(hasPrefix ? "e" : "") && name.substr(hasPrefix ? 1 : 0) == kRegisterNames[id]) {
            return static_cast<Register>(id);
        }
    }
    if (name != "cr0" && name != "cr3" && name != "dr6" && name != "dr7") {
        throw emu::InputError(fmt::format("unknown register {}", emu::quote(name)));
    }
    return Ignored;
}

RecordState readState(const Json& json, bool isWide) {
    RecordState state;
    for (const auto& [name, value] : objectAt(json, "regs").get_ref<const Json::object_t&>()) {
        const Register id = registerNamed(name, isWide);
        state.registers[id] = numberOf(value, isWide ? 32 : 16, name);
    }
    for (const Json& entry : arrayAt(json, "ram")) {
        if (!entry.is_array() || entry.size() != 2) {
            throw emu::InputError("each entry of \"ram\" must be an address and a byte");
        }
        state.ram[numberOf(entry[0], 32, "an address")] = numberOf(entry[1], 8, "a byte");
    }
    return state;
}

Record readTest(const Json& json) {
    if (json.contains("isa")) {
        throw emu::InputError("a case file has one object on each line, with no array around them");
    }
    const bool isWide = objectAt(objectAt(json, "initial"), "regs").contains("eax");
    Record record{.name = member(json, "name", Json::value_t::string),
                  .initial = readState(json["initial"], isWide),
                  .changed = readState(objectAt(json, "final"), isWide)};
    // The top four flags are always set on an 8086, and always clear on an 80286 in real mode.
    record.chip = isWide ? Chip::I80386 : (record.after(Flags) >> 12 == 0 ? Chip::I80286 : Chip::I8086);
    for (const Json& byte : arrayAt(json, "bytes")) {
        record.bytes.push_back(numberOf(byte, 8, "a byte"));
    }
    for (const char* key : {"hash", "test_hash"}) {
        if (json.contains(key)) {
            record.hash = emu::lowerCase(member(json, key, Json::value_t::string).get<std::string>());
        }
    }
    if (json.contains("exception")) {
        record.vector =
            numberOf(objectAt(json, "exception").value("number", Json{}), 8, "an exception's number");
    }
    record.requireComplete();
    return record;
}

// Parses text that starts at `line`, and hands it to `read`.
auto parse(const Input& input, u64 line, std::string_view text, auto read) {
    try {
        return read(Json::parse(text));
    } catch (const Json::parse_error& error) {
        input.failAt("line", line + std::ranges::count(text.substr(0, error.byte - 1), '\n'), "invalid JSON");
    } catch (const Json::out_of_range&) {
        input.failAt("line", line, "a JSON number is out of range");
    } catch (const emu::InputError& cause) {
        input.failAt("line", line, cause.what());
    }
}

// Cuts the file's array into its objects, since one file can unpack to a gigabyte.
class JsonReader final : public RecordReader {
public:
    explicit JsonReader(Input& input) : input_(input) {
        while (take() != '[') {
        }
    }

    std::optional<Record> next() override {
        char letter = takeVisible();
        if (letter == ']') {
            requireEnd();
            return std::nullopt;
        }
        if (!std::exchange(isFirst_, false)) {
            letter = letter == ',' ? takeVisible() : '\0';
        }
        if (letter != '{') {
            input_.failAt("line", line_, "expected another test, or the end of the array");
        }
        const u64 start = line_;
        return parse(input_, start, takeObject(), readTest);
    }

private:
    bool refill() {
        ahead_ = input_.peek();
        input_.skip(ahead_.size());
        return !ahead_.empty();
    }

    char take() {
        if (ahead_.empty() && !refill()) {
            input_.failAt("line", line_, "truncated: the array of tests does not end");
        }
        const char letter = ahead_.front();
        ahead_.remove_prefix(1);
        line_ += letter == '\n' ? 1 : 0;
        return letter;
    }

    char takeVisible() {
        char letter = take();
        while (std::isspace(static_cast<u8>(letter)) != 0) {
            letter = take();
        }
        return letter;
    }

    void requireEnd() {
        while (!ahead_.empty() || refill()) {
            if (std::isspace(static_cast<u8>(take())) == 0) {
                input_.failAt("line", line_, "there is more after the array of tests");
            }
        }
    }

    // After its opening brace. The bus cycles are most of a test and of no use, so only their lines stay.
    std::string takeObject() {
        std::string text = "{";
        bool isInString = false, isEscaped = false, isInCycles = false;
        for (unsigned depth = 1; depth > 0;) {
            const char letter = take();
            const bool wasInCycles = isInCycles;
            if (isInString || letter == '"') {
                isInString ^= letter == '"' && !isEscaped;
                isEscaped = letter == '\\' && !isEscaped;
            } else if (letter == '[' || letter == '{') {
                isInCycles |= ++depth == 2 && emu::trimmed(text).ends_with("\"cycles\":");
            } else if (letter == ']' || letter == '}') {
                isInCycles &= --depth > 1;
            }
            if (!wasInCycles || !isInCycles || letter == '\n') {
                text += letter;
            }
            if (text.size() > kMaxObjectBytes) {
                input_.failAt(
                    "line", line_,
                    fmt::format("a test is longer than the limit of {} MiB", kMaxObjectBytes >> 20));
            }
        }
        return text;
    }

    Input& input_;
    std::string_view ahead_;
    u64 line_ = 1;
    bool isFirst_ = true;
};

FlagMasks masksOf(const Json& metadata) {
    FlagMasks masks;
    const auto note = [&](const std::string& name, const Json& entry) {
        if (entry.contains("flags-mask")) {
            masks[name] = numberOf(entry["flags-mask"], 16, "\"flags-mask\"");
        }
    };
    if (!metadata.contains("opcodes")) {
        return masks;  // It is about something else.
    }
    for (const auto& opcode : objectAt(metadata, "opcodes").items()) {
        note(opcode.key(), opcode.value());
        if (opcode.value().contains("reg")) {
            for (const auto& form : objectAt(opcode.value(), "reg").items()) {
                note(opcode.key() + "." + form.key(), form.value());
            }
        }
    }
    return masks;
}

}  // namespace

std::unique_ptr<RecordReader> readJson(Input& input) { return std::make_unique<JsonReader>(input); }

FlagMasks readMetadata(Input& input) { return parse(input, 1, input.peek(Input::kMaxLineBytes), masksOf); }

}  // namespace glassbox::conform::single_step
