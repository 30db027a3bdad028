// The registers that a case starts with.

#include "tests/differential/x86_system/world.h"

namespace glassbox::x86::system_fuzz {

using enum CpuMode;

World::World(Dice& source, CpuMode mode, const Odds& odds, bool favoursKernel) : dice(source), odds_(odds) {
    cpl_ = favoursKernel && !dice.oneIn(6) ? 0 : dice.pick({0, 0, 1, 2, 3, 3});
    if (mode == Real || mode == Virtual8086) {
        cpl_ = mode == Real ? 0 : 3;
    }
    setControls(mode);
    dice.setTwistOdds(odds.pages);
    mapPages();
    dice.setTwistOdds(odds.handlers);
    setTables();
    setHandlers();
    dice.setTwistOdds(odds.segments);
    setSegments(mode);
    dice.setTwistOdds(dice.pick({8, 16, 40}));
}

void World::setControls(CpuMode mode) {
    const bool isLong = mode >= Compatible16;
    r.cr0 = cr0::kEt | dice.someOf(cr0::kMp | cr0::kNe | cr0::kWp | cr0::kAm) | dice.maybe(cr0::kTs, 8);
    if (mode != Real) {
        r.cr0 |= cr0::kPe | (isLong || odds_.pages < Odds{}.pages || dice.oneIn(2) ? cr0::kPg : 0);
    }
    r.cr2 = dice.someOf(UINT32_MAX);
    r.cr4 = dice.someOf(cr4::kTsd | cr4::kDe | cr4::kPse | cr4::kPae | cr4::kPge | cr4::kOsFxsr |
                        cr4::kFsGsBase | cr4::kSmep | cr4::kSmap) |
            dice.maybe(cr4::kUmip, 4) | dice.maybe(cr4::kVme, 3) | dice.maybe(cr4::kPvi, 3);
    r.efer = (dice.oneIn(8) ? 0 : efer::kSce) | dice.maybe(efer::kNxe);
    if (isLong) {
        r.cr4 |= cr4::kPae | dice.maybe(cr4::kPcide, 4);
        r.efer |= efer::kLme | efer::kLma;
    }
    using namespace rflags;
    r.rflags = kAlwaysSet | dice.someOf(kStatus | kIf | kDf | kIopl | kAc | kId | kVif) |
               dice.maybe(kNt, 16) | dice.maybe(kRf, 8) | dice.maybe(kVip, 8);
    if (mode == Virtual8086) {
        r.rflags |= kVm | dice.maybe(kIopl);
    }
    r.dr6 = dr6::kAlwaysSet;
    r.dr7 = dr7::kAlwaysSet;
    r.msrs = {.pat = 0x0007'0406'0007'0406, .kernelGsBase = dice.someOf(lowMask(47))};
    for (u64& value : r.gpr) {
        value = dice.someOf(lowMask(mode == Long ? 64 : 32));
    }
}

void World::setSegments(CpuMode mode) {
    using namespace attribute;
    codeAddress_ = page::kCode + (dice.twists() ? 0xfff - dice.below(6) : 0x800);
    stackAddress_ = stackTop(cpl_);
    Place code;
    Place stack;
    if (usesDescriptors()) {
        const u16 size = mode == Long ? kLong : (mode == Protected32 || mode == Compatible32 ? kBig : 0);
        code = codeAt(codeAddress_, cpl_, 64, size);
        stack = stackAt(stackAddress_, cpl_, 64, mode == Long);
        code.segment.selector = dice.someOf(0x7fc) | 0x800 | cpl_;
        stack.segment.selector = dice.someOf(0x7fc) | 0x800 | cpl_;
        code.segment.attributes |= kAccessed;
        stack.segment.attributes |= kAccessed;
        if (mode == Long && cpl_ < 3 && dice.oneIn(4)) {
            stack.segment = {.selector = static_cast<u16>(cpl_)};
        }
    } else {
        code = virtual8086Place(codeAddress_, 0);
        // Bochs's RSM takes the CPL from the selector even in these modes.
        const u16 selector = (code.segment.selector & ~3U) | cpl_;
        code.segment.selector = selector - (selector * 16U > codeAddress_ ? 4 : 0);
        code.segment.base = code.segment.selector * 16U;
        code.offset = codeAddress_ - code.segment.base;
        stack = virtual8086Place(stackAddress_, 0x100);
        if (dice.twists() || dice.twists()) {
            stackAddress_ = (dice.below(16) - 8) & UINT16_MAX;
            stack = virtual8086Place(0, 0);
            stack.offset = stackAddress_;
        }
    }
    r.segments[Cs] = code.segment;
    r.segments[Ss] = stack.segment;
    r.rip = code.offset;
    r.gpr[Rsp] = stack.offset;
    if (mode != Long && !stack.segment.has(kBig)) {
        r.gpr[Rsp] |= dice.maybe(dice.someOf(0xffff'0000));
    }
    const u64 stackBase = mode == Long ? 0 : stack.segment.base;
    watchable_.push_back((stackBase + stack.offset + dice.below(32) - 16) & lowMask(mode == Long ? 64 : 32));
    for (const SegmentId id : {Es, Ds, Fs, Gs}) {
        if (!usesDescriptors()) {
            r.segments[id] = virtual8086Place(page::kData, 0x100).segment;
        } else if (dice.oneIn(4)) {
            r.segments[id] = {.selector = static_cast<u16>(dice.below(4))};
        } else {
            const u16 type = dice.pick({kPlainData, kPlainData, kPlainCode, kPlainCode | kConforming});
            const unsigned level = cpl_ + dice.below(4 - cpl_);
            r.segments[id] = reach(page::kData, type | level << kDplShift, 32, 0).segment;
            r.segments[id].selector = dice.someOf(0x7ff) | 0x800;
        }
    }
}

void World::setDebugging() {
    r.rflags |= dice.maybe(rflags::kTf);
    r.dr6 |= dice.maybe(dice.someOf(dr6::kHits | dr6::kBd | dr6::kBs | dr6::kBt), 4);
    const u64 codeBase = (r.is64Bit() ? 0 : r.segments[Cs].base) + r.rip - codeAddress_;
    for (unsigned number = 0; number < kBreakpointCount; ++number) {
        if (dice.oneIn(2) || bitField(r.dr7, 2 * number, 2) != 0) {
            continue;
        }
        u64 condition = 0;
        if (dice.oneIn(3)) {
            const u64 address = codeBase + instructionAddresses_[dice.below(instructionAddresses_.size())];
            r.breakpoints[number] = address & lowMask(r.is64Bit() ? 64 : 32);
        } else {
            condition = dice.pick({1, 3, 3}) | dice.below(4) << 2;
            r.breakpoints[number] = watchable_[dice.below(watchable_.size())] + dice.maybe(dice.below(8));
        }
        r.dr7 |= condition << (16 + 4 * number) | dice.pick({0, 1, 1, 2, 2, 3}) << 2 * number;
    }
}

Case World::finish() {
    emit({0xeb, 0xfe});
    for (unsigned index = 0; index < code_.size(); ++index) {
        put(codeAddress_ + index, code_[index], 1);
    }
    if (dice.oneIn(odds_.debugging)) {
        setDebugging();
    }
    // A table may end in or just after its last descriptors.
    for (const unsigned id : {Gdtr, Ldtr}) {
        if (const u16 end = tableEnds_[id - Gdtr]; end > 24 && dice.twists() && dice.oneIn(2)) {
            r.segments[id].limit = end - dice.pick({1, 2, 8, 9, 10, 17});
        }
    }
    Case made{r, {}, signal, code_, instructionAddresses_, namedSelector};
    for (const auto& [address, word] : words_) {
        made.memory.push_back({address, word ^ kFiller});
    }
    return made;
}

void World::put(u64 physical, u64 value, unsigned bytes) {
    while (bytes > 0 && physical < kArenaBytes) {
        const unsigned skipped = physical % sizeof(u64);
        const unsigned count = std::min<unsigned>(bytes, sizeof(u64) - skipped);
        const u64 mask = lowMask(8 * count) << 8 * skipped;
        u64& word = words_.try_emplace(physical - skipped, kFiller).first->second;
        word = (word & ~mask) | (value << 8 * skipped & mask);
        value >>= 8 * (count % sizeof(u64));
        physical += count;
        bytes -= count;
    }
}

u64 World::landing(unsigned level) {
    return ((level == 3) != dice.twists() ? page::kUserLanding : page::kKernelLanding) + 0x200 +
           2 * dice.below(0x600);
}

u64 World::stackTop(unsigned level) {
    const u64 start =
        (level == 3) != (dice.twists() && dice.oneIn(2)) ? page::kUserStack : page::kKernelStack;
    const u64 misalignment = dice.twists() ? dice.below(8) : 0;
    if (dice.twists()) {
        return start + dice.pick({8, 16, 32, 0xfe0, 0xff0, 0xff8}) + misalignment;
    }
    return start + 0x200 + 8 * dice.below(0x180) + misalignment;
}

}  // namespace glassbox::x86::system_fuzz
