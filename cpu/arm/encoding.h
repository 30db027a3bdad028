#pragma once

#include <array>
#include <bit>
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
// bits, among which x is ignored, or a field with its width, where s means signed. Fields of one name are
// the pieces of one number. A 16-bit format is the lower half of a word whose upper half is zero.
// It is parsed at compile time, so each throw below is a build error.
class Encoding {
public:
    struct Field {
        std::string_view name;
        u32 mask = 0;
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
            const auto mask = static_cast<u32>(lowMask(width) << bitsLeft);
            if (isField) {
                fields_.at(fieldCount_++) = {word.substr(0, colon), mask, isSigned};
            } else {
                fixBits(word, mask, pattern_.mask, pattern_.bits);
            }
        }
        require(bitsLeft == 0 || bitsLeft == 16, "the encoding has neither 16 nor 32 bits");
        if (bitsLeft != 0) {
            moveToLowerHalf();
        }
    }

    // Its mask is 0 if there is none.
    constexpr Field find(std::string_view name) const {
        Field whole{name};
        for (unsigned index = 0; index < fieldCount_; ++index) {
            if (fields_[index].name == name) {
                whole.mask |= fields_[index].mask;
                whole.isSigned |= fields_[index].isSigned;
            }
        }
        return whole;
    }
    constexpr Field field(std::string_view name) const {
        const Field found = find(name);
        require(found.mask != 0, "the encoding has no such field");
        return found;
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
            require(std::ssize(digits) == std::popcount(subject.mask),
                    "the value is not as wide as its field");
            require(!negated || pattern.exceptMask == 0, "there is more than one !=");
            fixBits(digits, subject.mask, negated ? pattern.exceptMask : pattern.mask,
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
            fields_[index].mask >>= 16;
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
    static constexpr void fixBits(std::string_view digits, u32 places, u32& mask, u32& bits) {
        for (const char digit : digits) {
            require(digit == '0' || digit == '1' || digit == 'x', "a fixed bit is not 0, 1 or x");
            const u32 place = std::bit_floor(places);
            places -= place;
            mask |= digit != 'x' ? place : 0;
            bits |= digit == '1' ? place : 0;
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
        consteval Name(const char* name) : mask(kFormat.field(name).mask) {
            Encoding::require(kFormat.field(name).isSigned == kSigned, "the field has the other signedness");
        }
        u32 mask;
    };
    struct OptionalName {
        consteval OptionalName(const char* name) : mask(kFormat.find(name).mask) {}
        u32 mask;
    };

public:
    constexpr explicit Fields(u32 word) : word_(word) {}

    constexpr u32 word() const { return word_; }
    constexpr unsigned operator[](Name<false> name) const { return gather(name.mask); }
    constexpr bool isSet(Name<false> name) const { return (word_ & name.mask) != 0; }
    constexpr i64 signedValue(Name<true> name) const {
        return signExtend(gather(name.mask), std::popcount(name.mask));
    }
    // For a translator that serves several formats, of which some lack the field.
    constexpr unsigned valueOr(OptionalName name, unsigned otherwise) const {
        return name.mask != 0 ? gather(name.mask) : otherwise;
    }

private:
    [[gnu::always_inline]] constexpr unsigned gather(u32 mask) const {
        unsigned value = 0;
        for (unsigned width = 0; mask != 0;) {
            const u32 lowestPiece = mask & ~(mask + (mask & -mask));
            value |= (word_ & lowestPiece) >> std::countr_zero(mask) << width;
            width += std::popcount(lowestPiece);
            mask -= lowestPiece;
        }
        return value;
    }

    u32 word_;
};

}  // namespace glassbox::arm
