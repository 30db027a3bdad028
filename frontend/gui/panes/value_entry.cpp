#include "frontend/gui/panes/value_entry.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "emu/debug/text.h"
#include "emu/host/file.h"

namespace glassbox::gui {

namespace {

using emu::InputError;

constexpr std::string_view kHexPrefix = "0x";

[[noreturn]] void failToFit(unsigned bits) {
    throw InputError(fmt::format("the value does not fit in {} bits", bits));
}

std::optional<ir::Bits> parseHex(std::string_view text, unsigned bits) {
    if (!text.starts_with(kHexPrefix) || text == kHexPrefix ||
        text.find_first_not_of("0123456789abcdefABCDEF", kHexPrefix.size()) != std::string_view::npos) {
        return std::nullopt;
    }
    text.remove_prefix(std::min(text.find_first_not_of('0', kHexPrefix.size()), text.size()));
    if (text.size() > (bits + 3) / 4) {
        failToFit(bits);
    }
    ir::Bits value;
    for (unsigned index = 0; index < text.size(); ++index) {
        value.setLane(4, index, emu::parseWhole<u8>(text.substr(text.size() - 1 - index, 1), 16).value_or(0));
    }
    return value;
}

template <typename Float>
ir::Bits parseFloat(std::string_view text, unsigned bits) {
    const std::optional<Float> number = emu::parseWhole<Float>(text);
    if (!number) {
        throw InputError(fmt::format("{} is not a number that {} bits can hold", emu::quote(text), bits));
    }
    ir::Bits value;
    std::memcpy(value.words.data(), &*number, sizeof(Float));
    return value.truncated(bits);
}

ir::Bits parseLanes(ir::Type type, std::string_view text, const Evaluator& evaluate) {
    const std::vector<std::string> lanes = emu::split(text, "[], ");
    if (lanes.size() != type.lanes()) {
        throw InputError(fmt::format("{} has {} lanes, not {}", type.name(), type.lanes(), lanes.size()));
    }
    ir::Bits value;
    for (unsigned index = 0; index < lanes.size(); ++index) {
        value.setLane(type.laneBits(), index, parseValue(type.lane(), lanes[index], evaluate).low());
    }
    return value;
}

}  // namespace

ir::Bits parseValue(ir::Type type, std::string_view text, const Evaluator& evaluate) {
    const unsigned bits = type.bits();
    text = emu::trimmed(text);
    if (const std::optional<ir::Bits> exact = parseHex(text, bits)) {
        return *exact;
    }
    if (type.isVector()) {
        return parseLanes(type, text, evaluate);
    }
    if (type == ir::F32 || type == ir::F64) {
        return type == ir::F32 ? parseFloat<float>(text, bits) : parseFloat<double>(text, bits);
    }
    if (type == ir::F80 && std::numeric_limits<long double>::digits == 64) {
        return parseFloat<long double>(text, bits);
    }
    if (type.isFloat()) {
        throw InputError("expected 0x and the bits in hex");
    }
    const u64 value = evaluate(std::string(text));
    if (bits < 64 && value > lowMask(bits) && static_cast<u64>(signExtend(value, bits)) != value) {
        failToFit(bits);
    }
    return ir::Bits{value}.truncated(bits);
}

std::vector<u8> parseBytes(std::string_view text) {
    text = emu::trimmed(text);
    if (text.size() > 2 && text.starts_with('"') && text.ends_with('"')) {
        return {text.begin() + 1, text.end() - 1};
    }
    std::vector<u8> bytes;
    for (const std::string& word : emu::split(text, ", ")) {
        const std::size_t start = word.size() == 4 && word.starts_with(kHexPrefix) ? kHexPrefix.size() : 0;
        const std::optional<std::vector<u8>> more = emu::parseHexPairs(word.substr(start));
        if (!more) {
            throw InputError(
                fmt::format("{} is not pairs of hex digits; text goes in double quotes", emu::quote(word)));
        }
        bytes.insert(bytes.end(), more->begin(), more->end());
    }
    if (bytes.empty()) {
        throw InputError("there are no bytes");
    }
    return bytes;
}

}  // namespace glassbox::gui
