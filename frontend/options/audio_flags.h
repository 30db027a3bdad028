#pragma once

#include "frontend/base/flags.h"

namespace glassbox::frontend {

struct RunRequest;

// The rows of -audiodev, -audio and -soundhw.
std::vector<Flag> audioFlags(RunRequest& request);
// Throws InputError if a sound device lacks what it names or what it goes on.
void checkSoundDevices(const RunRequest& request);

}  // namespace glassbox::frontend
