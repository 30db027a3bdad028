#pragma once

#include "emu/debug/memory_view.h"
#include "emu/debug/symbols.h"
#include "emu/machine.h"

namespace glassbox::cli {

// The monitor's `x`: "[/COUNT FORMAT SIZE] ADDRESS", as in gdb. Throws InputError.
std::string dumpMemory(emu::Machine& machine, const emu::Symbols& symbols, emu::MemoryView::Space space,
                       std::string_view argument);

}  // namespace glassbox::cli
