#pragma once

#include "frontend/options/run_flags.h"

namespace glassbox::frontend {

// The flags for what firmware is handed, and for what follows when a guest hangs or panics.
std::vector<Flag> firmwareFlags(RunRequest& request);
// Takes the value of -boot. Throws InputError with the cause alone.
void setBoot(devices::BoardConfig& config, std::string_view properties);
// Gives its usual ROM to each card that the machine may boot from. For options whose devices are known.
// Throws InputError.
void chooseNetworkRoms(RunOptions& options);

}  // namespace glassbox::frontend
