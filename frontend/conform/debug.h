#pragma once

#include "frontend/conform/judge.h"

namespace glassbox::conform {

// Opens the debugger's window on the one test that is selected, and returns when that is closed. Throws
// InputError if there are more or fewer.
void debugTest(const std::vector<FoundFile>& files, const RunOptions& options);

}  // namespace glassbox::conform
