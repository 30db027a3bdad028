#pragma once

#include <vector>

#include "ir/integers.h"

namespace glassbox::emu {

struct CodePage;

// Bytes [begin, end) of a page.
struct CodeRange {
    u16 begin = 0;
    u16 end = 0;

    bool overlaps(unsigned otherBegin, unsigned otherEnd) const {
        return begin < otherEnd && otherBegin < end;
    }
};

// The runs of instructions that make a region, in order, and the ways between them. Pages and calls are
// numbered from 1; 0 is the region's own page, and no call.
struct RegionPlan {
    static constexpr u8 kOutside = 0xff;

    // It holds only while the address at this distance from the region's page maps to the same code.
    struct FarPage {
        CodePage* page;
        i32 distance;
    };
    // One whose function has been taken into the region.
    struct Call {
        i32 returnOffset;  // From the region's page.
        u8 outer;
    };
    struct Way {
        u8 run = kOutside;
        bool isRare = false;
        bool checksPage = false;

        bool isInside() const { return run != kOutside; }
    };
    struct Run {
        CodeRange range;
        u8 page = 0;
        u8 call = 0;
        Way jump;  // For a return that has a condition: where it comes back to.
        Way next;  // After a call, a return, or a jump that leaves a call: where that comes back to.
        bool checksBudget = false;
    };

    std::vector<Run> runs;
    std::vector<FarPage> farPages;
    std::vector<Call> calls;
    bool returnsToEntry = false;

    u16 entry() const { return runs.front().range.begin; }
    i32 distanceOf(unsigned page) const { return page == 0 ? 0 : farPages[page - 1].distance; }
    const CodePage& pageOf(const Run& run, const CodePage& own) const {
        return *(run.page == 0 ? &own : farPages[run.page - 1].page);
    }
};

}  // namespace glassbox::emu
