#pragma once

#include "emu/processor/cpu.h"
#include "ir/text/module.h"

namespace glassbox::emu {

// Lifts every instruction of some code that lies at the start of a page, in the CPU's present mode. Each
// basic block is a region, named for its offset. Throws InputError if the code is too long or ends in
// mid-instruction.
std::vector<ir::text::NamedRegion> liftBytes(const Cpu& cpu, std::span<const u8> code);

// The region's text, with what the JIT makes of each op in comments below it. Cold code follows the region.
std::string printWithHostCode(const ir::text::NamedRegion& named);

// IR text that can be read back, with the declarations that the regions need.
std::string printRegions(const std::vector<ir::text::NamedRegion>& regions, bool showsHostCode);

}  // namespace glassbox::emu
