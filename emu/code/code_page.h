#pragma once

#include <algorithm>

#include <optional>
#include <span>
#include <vector>

#include "emu/code/region_plan.h"
#include "emu/code/tiers.h"
#include "emu/memory/frame_map.h"
#include "emu/memory/page_bitmap.h"
#include "emu/processor/code_key.h"
#include "emu/processor/flow_kind.h"
#include "ir/interpreter/program.h"
#include "ir/jit/jit.h"
#include "ir/page.h"

namespace glassbox::emu {

struct CompileJob;

// A straight run of instructions, for the interpreter. Its counts guide the forming of regions.
struct BasicBlock {
    // Whether the next instruction can follow, directly or after a call returns.
    bool goesOn() const {
        using enum FlowKind;
        return ending == Next || ending == Branch || ending == Call || ending == LeaveIf;
    }

    u32 pageId = 0;  // 0 once it has been dropped.
    CodeRange range;
    u16 lastInstruction = 0;
    u16 nextOffset = 0;  // Like range.end, but it may lie in the next page.
    u16 ops = 0;
    u8 instructions = 0;
    FlowKind ending = FlowKind::Next;  // Any flow that has a condition counts as a Branch.
    bool mayReturn = false;            // That flow is a Return.
    bool isBreakpoint = false;
    bool reliesOnPatchedBytes = false;  // Of CodeText::patched, as that was when it was lifted.
    bool isCompiled = false;            // Generated code can be entered here.
    std::optional<i32> target;          // Of a direct jump, branch or call, from the start of the page.

    u32 heat = 0;  // Runs since it was last compiled as part of a region.
    u32 timesJumped = 0;
    u32 timesWentOn = 0;

    CompileJob* job = nullptr;  // A region that holds it is on its way.
    // The blocks that followed it last time: the dispatcher's guess at the next.
    BasicBlock* next = nullptr;
    BasicBlock* jump = nullptr;

    ir::Program program;
};

struct CompiledRegion {
    RegionPlan plan;
    std::vector<ir::Jit::Entry> entries;
    Tier tier = Tier::Warm;
    u8 samples = 0;
    bool lacksBlocks = false;   // It has come from disk, and the interpreter may never have seen its code.
    bool isSuperseded = false;  // Its successor is on its way.

    bool hasEntry(unsigned offset) const {
        return std::ranges::find(entries, offset, &ir::Jit::Entry::offset) != entries.end();
    }
    bool overlaps(unsigned begin, unsigned end) const {
        return std::ranges::any_of(plan.runs, [&](const RegionPlan::Run& run) {
            return run.page == 0 && run.range.overlaps(begin, end);
        });
    }
};

struct IncomingLink {
    ir::Jit::Link link;
    u16 offset;
};

// One frame under one key, as much as translating it needs. Offsets of instructions are code pointers.
struct CodeText : CodeSpace {
    CodeRange bytesOf(CodeRange range) const {
        return {static_cast<u16>(addressOf(range.begin)), static_cast<u16>(addressOf(range.end))};
    }

    bool isPatched(unsigned byte) const { return patched != nullptr && patched->has(byte); }

    std::span<const u8> bytes;
    u32 keyId = 0;  // See Context::keyId.
    u32 id = 0;     // See TlbTable::CodeEntry::linkKey.
    // What followed the page when an instruction last ran across its end.
    std::array<u64, 2> tail{};
    const PageBitmap* patched = nullptr;  // See PatchedBytes.
};

// All that has been translated from it, wherever the frame is mapped.
struct CodePage : CodeText {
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
        const unsigned byte = addressOf(offset);
        return std::ranges::find(breakpoints, byte) != breakpoints.end() || hasStoppingEncoding(byte);
    }
    bool hasStoppingEncoding(unsigned offset) const {
        return std::ranges::any_of(stoppingEncodings, [&](const std::vector<u8>& encoding) {
            return offset + encoding.size() <= bytes.size() &&
                   std::equal(encoding.begin(), encoding.end(), bytes.begin() + offset);
        });
    }

    PageFrame frame = 0;
    bool hasSeenTail = false;    // Until then, `tail` is a guess.
    u32* entryPoints = nullptr;  // Generated code reads these.
    std::vector<u16> breakpoints;
    std::span<const std::vector<u8>> stoppingEncodings;

    std::vector<u16> blockOffsets;  // Sorted, with `blocks` in the same order.
    std::vector<BasicBlock*> blocks;
    std::vector<CompiledRegion> regions;
    std::vector<IncomingLink> incomingLinks;
    std::vector<CodePage*> borrowers;  // Pages that may have regions with runs from this one.
};

}  // namespace glassbox::emu
