#pragma once

#include <algorithm>

#include <optional>
#include <span>
#include <vector>

#include "emu/memory/frame_map.h"
#include "ir/interpreter/program.h"

namespace glassbox::emu {

struct CompileJob;

// Bytes [begin, end) of a page.
struct CodeRange {
    u16 begin = 0;
    u16 end = 0;

    bool overlaps(unsigned otherBegin, unsigned otherEnd) const {
        return begin < otherEnd && otherBegin < end;
    }
};

// A straight run of instructions, for the interpreter. Its counts guide the forming of regions.
struct BasicBlock {
    u32 pageId = 0;  // 0 once it has been dropped.
    CodeRange range;
    u16 lastInstruction = 0;
    u16 nextOffset = 0;  // Like range.end, but it may lie in the next page.
    u16 instructions = 0;
    u16 ops = 0;
    bool isBreakpoint = false;
    bool goesOn = false;  // The next instruction can follow, directly or after a call returns.
    bool endsInCall = false;
    std::optional<u16> jumpTarget;  // If it ends in a direct jump or branch within the page.

    u32 heat = 0;  // Runs since it was last compiled as part of a region.
    u32 timesJumped = 0;
    u32 timesWentOn = 0;

    bool isCompiled = false;    // Generated code can be entered here.
    CompileJob* job = nullptr;  // A region that holds it is on its way.
    // The blocks that have followed it, within the page: a shortcut for the dispatcher.
    BasicBlock* next = nullptr;
    BasicBlock* jump = nullptr;

    ir::Program program;
};

// Which ways out of a run stay inside the region; the others become exits.
struct Successors {
    bool jumpIsInside = false;
    bool nextIsInside = false;
    bool jumpIsRare = false;
    bool nextIsRare = false;
};

// The runs of instructions that make a region, in order, and the ways between them.
struct RegionPlan {
    struct Run {
        CodeRange range;
        Successors successors;
    };

    std::vector<Run> runs;
    bool returnsToEntry = false;

    u16 entry() const { return runs.front().range.begin; }
};

// A place where generated code can be entered.
struct EntryPoint {
    u16 offset = 0;
    u32 code = 0;
};

struct CompiledRegion {
    RegionPlan plan;
    std::vector<EntryPoint> entries;
    std::vector<u32> incomingLinks;
    u8 generation = 0;  // How often it has been formed again. A later one takes over the entries of others.
    u8 samples = 0;

    bool hasEntry(unsigned offset) const {
        return std::ranges::find(entries, offset, &EntryPoint::offset) != entries.end();
    }
    bool overlaps(unsigned begin, unsigned end) const {
        return std::ranges::any_of(
            plan.runs, [&](const RegionPlan::Run& run) { return run.range.overlaps(begin, end); });
    }
};

// All that has been translated from one frame in one mode, wherever the frame is mapped.
struct CodePage {
    std::size_t blockIndex(unsigned offset) const {
        return std::ranges::lower_bound(blockOffsets, offset) - blockOffsets.begin();
    }
    BasicBlock* blockAt(unsigned offset) const {
        const std::size_t index = blockIndex(offset);
        return index < blocks.size() && blockOffsets[index] == offset ? blocks[index] : nullptr;
    }
    u32 entryAt(unsigned offset) const { return regions.empty() ? 0 : entryPoints[offset >> alignmentLog2]; }
    // The one that is entered there, or else the latest that holds the offset.
    CompiledRegion* regionAround(unsigned offset) {
        const bool isEntry = entryAt(offset) != 0;
        const auto found = std::find_if(regions.rbegin(), regions.rend(), [&](const CompiledRegion& region) {
            return isEntry ? region.hasEntry(offset)
                           : !region.entries.empty() && region.overlaps(offset, offset + 1);
        });
        return found == regions.rend() ? nullptr : &*found;
    }
    bool isBreakpoint(unsigned offset) const {
        return std::ranges::find(breakpoints, offset) != breakpoints.end() || hasStoppingEncoding(offset);
    }
    bool hasStoppingEncoding(unsigned offset) const {
        return std::ranges::any_of(stoppingEncodings, [&](const std::vector<u8>& encoding) {
            return offset + encoding.size() <= bytes.size() &&
                   std::equal(encoding.begin(), encoding.end(), bytes.begin() + offset);
        });
    }

    std::span<const u8> bytes;
    unsigned alignmentLog2 = 0;
    PageFrame frame = 0;
    u32 mode = 0;
    u32 id = 0;                  // See TlbTable::CodeEntry::linkKey.
    u32* entryPoints = nullptr;  // Generated code reads these.
    // What followed the page when an instruction last ran across its end.
    std::array<u64, 2> tail{};
    std::vector<u16> breakpoints;
    std::span<const std::vector<u8>> stoppingEncodings;

    std::vector<u16> blockOffsets;  // Sorted, with `blocks` in the same order.
    std::vector<BasicBlock*> blocks;
    std::vector<CompiledRegion> regions;
};

}  // namespace glassbox::emu
