#pragma once

#include "emu/debug/trace_log.h"

// The values of -d and -dfilter. Each function throws InputError with the cause alone.
namespace glassbox::frontend {

void chooseLogs(emu::TraceOptions& options, std::string_view names);
void filterLogs(emu::TraceOptions& options, std::string_view ranges);

}  // namespace glassbox::frontend
