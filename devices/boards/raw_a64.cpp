#include "devices/boards/raw_a64.h"

#include <algorithm>
#include <cctype>

#include "cpu/arm/a64/decoder.h"
#include "devices/bytes.h"

namespace glassbox::devices {

bool startsWithA64Code(std::span<const u8> head) {
    constexpr unsigned kWordsTried = 8, kBranchOpcode = 0b000101;
    const bool isText =
        std::ranges::all_of(head, [](u8 byte) { return std::isprint(byte) || std::isspace(byte); });
    const bool isFiller = std::ranges::equal(head.subspan(4), head.first(head.size() - 4));
    u64 offset = 0;
    for (unsigned count = 0; count < kWordsTried; ++count) {
        const u32 word = littleEndian(head, offset, 4);
        if (offset >= head.size() || arm::a64::decode(word) == nullptr) {
            return false;
        }
        const bool isBranch = word >> 26 == kBranchOpcode;
        offset += isBranch ? static_cast<i32>(word << 6) >> 4 : 4;
    }
    return !isText && !isFiller;
}

}  // namespace glassbox::devices
