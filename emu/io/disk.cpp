#include "emu/io/disk.h"

#include <algorithm>
#include <vector>

namespace glassbox::emu {

// Which parts it writes depends on their contents alone, and not on how the host stores them. History relies
// on that, since a guest in the past must make the writes that it made before.
bool Disk::zero(u64 offset, u64 bytes, Room /*room*/) {
    constexpr u64 kPartBytes = 256 << 10;
    const std::vector<u8> zeros(std::min(bytes, kPartBytes));
    std::vector<u8> held;
    for (const u64 end = offset + bytes; offset < end; offset += held.size()) {
        const u64 data = nextData(offset);
        if (data >= std::min(end, size())) {
            break;
        }
        offset = std::max(offset, data - data % kPartBytes);
        held.resize(std::min(end - offset, kPartBytes - offset % kPartBytes));
        const std::span blank = std::span{zeros}.first(held.size());
        if (!read(offset, held) || (!std::ranges::equal(held, blank) && !write(offset, blank))) {
            return false;
        }
    }
    return true;
}

}  // namespace glassbox::emu
