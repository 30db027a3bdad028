#include "devices/boards/raw_code.h"

#include <algorithm>
#include <cctype>

#include "cpu/arm/a64/decoder.h"
#include "devices/bytes.h"

namespace glassbox::devices {

namespace {

constexpr unsigned kWordsTried = 8;

bool isTextOrFiller(std::span<const u8> head) {
    const bool isText =
        std::ranges::all_of(head, [](u8 byte) { return std::isprint(byte) || std::isspace(byte); });
    const bool isFiller = head.size() < 4 || std::ranges::equal(head.subspan(4), head.first(head.size() - 4));
    return isText || isFiller;
}

}  // namespace

bool startsWithA64Code(std::span<const u8> head) {
    constexpr unsigned kBranchOpcode = 0b000101;
    u64 offset = 0;
    for (unsigned count = 0; count < kWordsTried; ++count) {
        const u32 word = littleEndian(head, offset, 4);
        if (offset >= head.size() || arm::a64::decode(word) == nullptr) {
            return false;
        }
        const bool isBranch = word >> 26 == kBranchOpcode;
        offset += isBranch ? static_cast<i32>(word << 6) >> 4 : 4;
    }
    return !isTextOrFiller(head);
}

// Nearly any word is an A32 instruction, but few of a program's first ones have a condition.
bool startsWithA32Code(std::span<const u8> head) {
    constexpr unsigned kAlways = 0xe, kBranch = 0xea, kMostOthers = 3;
    unsigned others = 0;
    u64 offset = 0;
    for (unsigned count = 0; count < kWordsTried; ++count) {
        const u32 word = offset < head.size() ? littleEndian(head, offset, 4) : 0;
        others += word >> 28 != kAlways ? 1 : 0;
        offset += word >> 24 == kBranch ? 8 + 4 * signExtend(word, 24) : 4;
    }
    return littleEndian(head, 0, 4) >> 28 >= kAlways && others <= kMostOthers && !isTextOrFiller(head);
}

}  // namespace glassbox::devices
