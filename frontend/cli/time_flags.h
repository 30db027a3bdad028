#pragma once

#include "emu/host/host.h"
#include "frontend/cli/flags.h"

namespace glassbox::cli {

// -seed, -rtc and -icount
std::vector<Flag> timeFlags(emu::Host::Options& options);

}  // namespace glassbox::cli
