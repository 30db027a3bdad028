#pragma once

#include "frontend/base/flags.h"

namespace glassbox::frontend {

struct RunRequest;

// The rows of -audiodev, -audio and -soundhw.
std::vector<Flag> audioFlags(RunRequest& request);
// Throws InputError if a device names an -audiodev that there is not.
void checkAudioIds(const RunRequest& request);

}  // namespace glassbox::frontend
