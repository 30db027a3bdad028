#pragma once

#include "emu/host/file.h"
#include "emu/machine/machine.h"

namespace glassbox::emu {

// An ELF core file, with a segment for each range of physical RAM and a note of each CPU's registers.
void writeCoreDump(Machine& machine, const File& file);

}  // namespace glassbox::emu
