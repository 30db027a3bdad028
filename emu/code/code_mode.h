#pragma once

#include "emu/processor/cpu.h"

namespace glassbox::emu {

// A CPU's mode as code is keyed by it. Where it has a tag (see Cpu::modeTag), one page holds the code of both
// its values, and each offset or address of an instruction has the tag in bit 0.
struct CodeMode {
    static CodeMode of(const Cpu& cpu) { return of(cpu, cpu.mode()); }
    static CodeMode of(const Cpu& cpu, u32 whole) {
        const u32 tag = cpu.modeTag(whole);
        return {whole & ~tag, tag, tag != 0 ? 0 : cpu.instructionAlignmentLog2()};
    }

    bool hasTag() const { return modeTag != 0; }
    u64 untagged(u64 address) const { return address & ~u64{hasTag()}; }
    // With the tag that the CPU has now.
    u64 tagged(u64 address, const Cpu& cpu) const { return address | u64{(cpu.mode() & modeTag) != 0}; }

    u32 mode = 0;  // Without the tag.
    u32 modeTag = 0;
    unsigned alignmentLog2 = 0;  // Of tagged addresses.
};

}  // namespace glassbox::emu
