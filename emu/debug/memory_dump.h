#pragma once

#include "emu/debug/symbols.h"
#include "emu/machine/machine.h"
#include "emu/processor/memory_view.h"

namespace glassbox::emu {

// The monitor's `x`: "[/COUNT FORMAT SIZE] ADDRESS", as in gdb. Throws InputError.
std::string dumpMemory(Machine& machine, const Symbols& symbols, MemoryView::Space space,
                       std::string_view argument);

}  // namespace glassbox::emu
