#include "tests/differential/arm/case.h"

#include <algorithm>

namespace glassbox::test::fuzz {
namespace {

unsigned lengthOf(InstructionSet set, u32 word) {
    return set == InstructionSet::T32 && word <= UINT16_MAX ? 2 : 4;
}

}  // namespace

std::vector<u8> Case::bytes() const {
    std::vector<u8> all;
    for (const u32 word : code) {
        const unsigned length = lengthOf(set, word);
        const auto stored = std::bit_cast<std::array<u8, 4>>(
            set == InstructionSet::T32 && length == 4 ? std::rotr(word, 16) : word);
        all.insert(all.end(), stored.begin(), stored.begin() + length);
    }
    return all;
}

std::array<u8, kLongestCode> Case::paddedBytes() const {
    std::array<u8, kLongestCode> padded;
    padded.fill(undefinedByte(set));
    std::ranges::copy(bytes(), padded.begin());
    return padded;
}

std::optional<u32> Case::wordAt(u64 address) const {
    u64 start = kCode;
    for (const u32 word : code) {
        if (start == address) {
            return word;
        }
        start += lengthOf(set, word);
    }
    return std::nullopt;
}

}  // namespace glassbox::test::fuzz
