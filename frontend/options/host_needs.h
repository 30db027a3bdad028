#pragma once

#include "frontend/options/run_flags.h"

// A snapshot or a recording may come from anywhere. So it gets nothing of the host's that the command line
// has not named again, but for the images in its own folder.
namespace glassbox::frontend {

// What a stored machine would open.
struct HostNeed {
    std::string what;  // As a message calls it.
    std::string flag;  // That names it. Empty if none is needed.
};

std::vector<HostNeed> hostNeedsOf(const RunOptions& saved, const emu::ArchiveReader& snapshot);

// Gives the stored machine the images, folders and networks that the flags name, which the request then no
// longer has. Throws InputError if one fits nothing, or if a snapshot needs more.
void lendHost(RunRequest& given, RunOptions& saved);

}  // namespace glassbox::frontend
