#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "emu/memory/frame_map.h"
#include "ir/interpreter/program.h"

namespace glassbox::emu {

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
    CodeRange range;
    u16 instructions = 0;
    u16 ops = 0;
    bool isBreakpoint = false;
    bool goesOn = false;  // The next instruction can follow, directly or after a call returns.
    bool endsInCall = false;
    std::optional<u16> jumpTarget;  // If it ends in a direct jump or branch within the page.

    u32 heat = 0;  // Runs since it was last compiled as part of a region.
    u32 timesJumped = 0;
    u32 timesWentOn = 0;

    ir::Program program;
};

// A place where generated code can be entered.
struct EntryPoint {
    u16 offset = 0;
    u32 code = 0;
};

struct CompiledRegion {
    std::vector<CodeRange> ranges;
    std::vector<EntryPoint> entries;
    std::vector<u32> incomingLinks;
};

// All that has been translated from one frame in one mode, wherever the frame is mapped.
struct CodePage {
    CodePage(std::span<const u8> pageBytes, unsigned instructionAlignmentLog2)
        : bytes(pageBytes),
          alignmentLog2(instructionAlignmentLog2),
          entryPoints(ir::kPageSize >> alignmentLog2),
          blockNumbers(ir::kPageSize >> alignmentLog2) {}

    BasicBlock* blockAt(unsigned offset) const {
        const unsigned number = blockNumbers[offset >> alignmentLog2];
        return number == 0 ? nullptr : blocks[number - 1].get();
    }
    u32 entryAt(unsigned offset) const { return entryPoints[offset >> alignmentLog2]; }
    bool isBreakpoint(unsigned offset) const {
        return std::ranges::find(breakpoints, offset) != breakpoints.end();
    }

    std::span<const u8> bytes;
    unsigned alignmentLog2;
    Frame frame = 0;
    u32 mode = 0;
    u32 id = 0;  // See TlbTable::CodeEntry::linkKey.
    std::vector<u16> breakpoints;

    std::vector<u32> entryPoints;   // Generated code reads this.
    std::vector<u16> blockNumbers;  // 0, or one more than an index into `blocks`.
    std::vector<std::unique_ptr<BasicBlock>> blocks;
    std::vector<CompiledRegion> regions;
};

}  // namespace glassbox::emu
