#pragma once

#include "frontend/gdb/register_file.h"

namespace glassbox::gdb {

// Carries out what follows `monitor` in gdb, and returns the text to show. Throws InputError.
std::string runMonitorCommand(std::string_view line, emu::Debugger& debugger, RegisterFile& registers);

}  // namespace glassbox::gdb
