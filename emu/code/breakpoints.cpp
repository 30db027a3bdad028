#include "emu/code/breakpoints.h"

namespace glassbox::emu {

using ir::kPageOffsetMask;

void Breakpoints::mark(CodePage& page, u64 address, CodeCache& cache) const {
    page.stoppingEncodings = encodings_;
    std::erase_if(page.breakpoints, [&](u16 offset) {
        const bool isStale =
            std::ranges::none_of(addresses_, [&](u64 each) { return (each & kPageOffsetMask) == offset; });
        if (isStale) {
            cache.drop(page, offset, offset + 1);
        }
        return isStale;
    });
    for (const u64 each : addresses_) {
        const u16 offset = each & kPageOffsetMask;
        if ((each ^ address) <= kPageOffsetMask && std::ranges::count(page.breakpoints, offset) == 0) {
            page.breakpoints.push_back(offset);
            cache.drop(page, offset, offset + 1);
        }
    }
}

bool Breakpoints::stopsAt(const CodePage& page, u64 pc) const {
    return std::ranges::count(addresses_, pc) != 0 || page.hasStoppingEncoding(pc & kPageOffsetMask);
}

}  // namespace glassbox::emu
