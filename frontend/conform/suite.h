#pragma once

#include "frontend/conform/judge.h"
#include "frontend/conform/report.h"

namespace glassbox::conform {

// Runs the files on several threads. The report hears of them in order, as if there were one. An error ends
// only the file that has it.
void runSuite(const std::vector<FoundFile>& files, const RunOptions& options, Report& report);

}  // namespace glassbox::conform
