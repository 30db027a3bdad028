#include "emu/processor/value_text.h"

#include <fmt/format.h>

#include <cmath>

#include "ir/softfloat/format.h"

namespace glassbox::emu {

namespace {

std::string floatText(ir::Type type, u128 bits) {
    const auto format = ir::FloatFormat::of(type);
    const auto field = static_cast<int>(bits >> format.exponentShift() & format.topExponentField());
    const u128 fraction = bits & (format.leadingOne() - 1);
    const char* sign = (bits & format.signBit()) != 0 ? "-" : "";
    if (field == format.topExponentField()) {
        return fmt::format("{}{}", sign, fraction == 0 ? "inf" : "nan");
    }
    const u128 leading =
        format.storesLeadingOne ? bits & format.leadingOne() : (field != 0 ? format.leadingOne() : 0);
    const long double magnitude = std::ldexp(static_cast<long double>(leading | fraction),
                                             std::max(field, 1) - format.bias() - format.fractionBits());
    // The shortest digits that give the value back depend on its own format.
    if (type.bits() <= 32) {
        return fmt::format("{}{}", sign, static_cast<float>(magnitude));
    }
    return type.bits() == 64 ? fmt::format("{}{}", sign, static_cast<double>(magnitude))
                             : fmt::format("{}{}", sign, magnitude);
}

std::string laneText(ir::Type type, u128 bits) {
    return type.isFloat() ? floatText(type, bits) : fmt::format("{:#x}", bits);
}

}  // namespace

std::string hexDigits(const ir::Bits& value, unsigned bits) {
    const auto& words = value.words;
    const std::string all = fmt::format("{:016x}", fmt::join(words.rbegin(), words.rend(), ""));
    return all.substr(all.size() - (bits + 3) / 4);
}

std::string valueText(ir::Type type, const ir::Bits& value) {
    if (type == ir::I1) {
        return std::to_string(value.low());
    }
    if (!type.isVector()) {
        const bool isNegative = type.isInt() && type.isWord() && bitSet(value.low(), type.bits() - 1);
        const i64 number = isNegative ? signExtend(value.low(), type.bits()) : 0;
        return laneText(type, value.low128()) +
               (number < 0 && number >= INT16_MIN ? fmt::format(" ({})", number) : "");
    }
    std::vector<std::string> lanes;
    for (unsigned lane = 0; lane < type.lanes(); ++lane) {
        const u128 bits = type.laneBits() == 128
                              ? u128{value.words[2 * lane + 1]} << 64 | value.words[2 * lane]
                              : value.lane(type.laneBits(), lane);
        lanes.push_back(laneText(type.lane(), bits));
    }
    return fmt::format("[{}]", fmt::join(lanes, ", "));
}

std::string fieldsText(std::span<const BitField> fields, u64 value) {
    std::vector<std::string> words;
    for (const BitField& field : fields) {
        const u64 part = bitField(value, field.low, field.bits);
        if (field.bits > 1) {
            words.push_back(part < 10 ? fmt::format("{}={}", field.name, part)
                                      : fmt::format("{}={:#x}", field.name, part));
        } else if (part != 0) {
            words.emplace_back(field.name);
        }
    }
    return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace glassbox::emu
