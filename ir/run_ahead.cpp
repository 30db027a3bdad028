#include "ir/run_ahead.h"

#include <algorithm>
#include <cstring>

namespace glassbox::ir {

u64 runAhead(Op op, const TlbTable& tlb, u64 to, u64 source, u64 maxCount, unsigned elementBytes) {
    const auto room = [&](u64 address) { return (kPageSize - (address & kPageOffsetMask)) / elementBytes; };
    u8* destination = tlb.find(to, 1, true);
    const u8* from = op == Op::CopyAhead ? tlb.find(source, 1, false) : reinterpret_cast<const u8*>(&source);
    u64 count = std::min(maxCount, room(to));
    if (destination == nullptr || from == nullptr || count == 0) {
        return 0;
    }
    if (op == Op::CopyAhead) {
        // A destination just above the source would read back its own stores.
        const u64 distance = reinterpret_cast<u64>(destination) - reinterpret_cast<u64>(from);
        count = std::min({count, room(source), distance / elementBytes});
        std::memmove(destination, from, count * elementBytes);
        return count;
    }
    std::memcpy(destination, from, elementBytes);
    for (u64 done = elementBytes; done < count * elementBytes; done *= 2) {
        std::memcpy(destination + done, destination, std::min(done, count * elementBytes - done));
    }
    return count;
}

}  // namespace glassbox::ir
