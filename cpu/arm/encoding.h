#pragma once

#include <array>
#include <stdexcept>
#include <string_view>

#include "ir/integers.h"

namespace glassbox::arm {

// The instruction words that have `bits` under `mask`, less those that have `exceptBits` under `exceptMask`.
struct Pattern {
    u32 mask = 0;
    u32 bits = 0;
    u32 exceptMask = 0;
    u32 exceptBits = 0;

    constexpr bool matches(u32 word) const {
        return (word & mask) == bits && !excepts(Pattern{~u32{0}, word});
    }
    constexpr bool overlaps(const Pattern& other) const {
        if (((bits ^ other.bits) & mask & other.mask) != 0) {
            return false;
        }
        const Pattern shared{mask | other.mask, bits | other.bits};
        return !excepts(shared) && !other.excepts(shared);
    }

private:
    constexpr bool excepts(const Pattern& words) const {
        return exceptMask != 0 && (exceptMask & ~words.mask) == 0 && (words.bits & exceptMask) == exceptBits;
    }
};

// An instruction format, highest bit first: "sf:1 011010 nonzero:1 imm:s19 rt:5". A word is either fixed
// bits, among which x is ignored, or a field with its width, where s means signed. A 16-bit format is the
// lower half of a word whose upper half is zero.
// It is parsed at compile time, so each throw below is a build error.
class Encoding {
public:
    struct Field {
        std::string_view name;
        u8 lowest = 0;
        u8 width = 0;
        bool isSigned = false;
    };

    consteval explicit Encoding(std::string_view text) {
        unsigned bitsLeft = 32;
        while (!text.empty()) {
            const std::string_view word = takeWord(text);
            const std::size_t colon = word.find(':');
            const bool isField = colon != std::string_view::npos;
            const bool isSigned = isField && word[colon + 1] == 's';
            const unsigned width = isField ? number(word.substr(colon + (isSigned ? 2 : 1))) : word.size();
            require(width <= bitsLeft, "the encoding has over 32 bits");
            bitsLeft -= width;
            if (isField) {
                fields_.at(fieldCount_++) = {word.substr(0, colon), static_cast<u8>(bitsLeft),
                                             static_cast<u8>(width), isSigned};
            } else {
                fixBits(word, bitsLeft, pattern_.mask, pattern_.bits);
            }
        }
        require(bitsLeft == 0 || bitsLeft == 16, "the encoding has neither 16 nor 32 bits");
        if (bitsLeft != 0) {
            moveToLowerHalf();
        }
    }

    constexpr Field field(std::string_view name) const {
        for (unsigned index = 0; index < fieldCount_; ++index) {
            if (fields_[index].name == name) {
                return fields_[index];
            }
        }
        throw std::logic_error("the encoding has no such field");
    }

    // The words of this format whose fields meet the conditions: "u=1 size=0x immh!=0000". One may be a !=.
    constexpr Pattern where(std::string_view conditions) const {
        Pattern pattern = pattern_;
        while (!conditions.empty()) {
            const std::string_view word = takeWord(conditions);
            const std::size_t equals = word.find('=');
            const bool negated = word.at(equals - 1) == '!';
            const Field subject = field(word.substr(0, negated ? equals - 1 : equals));
            const std::string_view digits = word.substr(equals + 1);
            require(digits.size() == subject.width, "the value is not as wide as its field");
            require(!negated || pattern.exceptMask == 0, "there is more than one !=");
            fixBits(digits, subject.lowest, negated ? pattern.exceptMask : pattern.mask,
                    negated ? pattern.exceptBits : pattern.bits);
        }
        return pattern;
    }

    static constexpr void require(bool condition, const char* problem) {
        if (!condition) {
            throw std::logic_error(problem);
        }
    }

private:
    constexpr void moveToLowerHalf() {
        pattern_ = {pattern_.mask >> 16 | 0xffff0000, pattern_.bits >> 16};
        for (unsigned index = 0; index < fieldCount_; ++index) {
            fields_[index].lowest -= 16;
        }
    }
    static constexpr std::string_view takeWord(std::string_view& text) {
        const std::string_view word = text.substr(0, text.find(' '));
        text.remove_prefix(word.size());
        while (text.starts_with(' ')) {
            text.remove_prefix(1);
        }
        return word;
    }
    static constexpr unsigned number(std::string_view digits) {
        unsigned value = 0;
        for (const char digit : digits) {
            require(digit >= '0' && digit <= '9', "a width is not a number");
            value = value * 10 + (digit - '0');
        }
        return value;
    }
    static constexpr void fixBits(std::string_view digits, unsigned lowest, u32& mask, u32& bits) {
        unsigned position = lowest + digits.size();
        for (const char digit : digits) {
            require(digit == '0' || digit == '1' || digit == 'x', "a fixed bit is not 0, 1 or x");
            --position;
            mask |= digit != 'x' ? 1U << position : 0;
            bits |= digit == '1' ? 1U << position : 0;
        }
    }

    Pattern pattern_;
    std::array<Field, 14> fields_{};
    unsigned fieldCount_ = 0;
};

// An instruction word, read through its format: f["rn"]. Names are resolved at compile time.
template <const Encoding& kFormat>
class Fields {
    template <bool kSigned>
    struct Name {
        consteval Name(const char* name)
            : lowest(kFormat.field(name).lowest), width(kFormat.field(name).width) {
            Encoding::require(kFormat.field(name).isSigned == kSigned, "the field has the other signedness");
        }
        u8 lowest;
        u8 width;
    };

public:
    constexpr explicit Fields(u32 word) : word_(word) {}

    constexpr u32 word() const { return word_; }
    constexpr unsigned operator[](Name<false> name) const { return bitField(word_, name.lowest, name.width); }
    constexpr bool isSet(Name<false> name) const { return (*this)[name] != 0; }
    constexpr i64 signedValue(Name<true> name) const { return signExtend(word_ >> name.lowest, name.width); }

private:
    u32 word_;
};

}  // namespace glassbox::arm
