#pragma once

#include "emu/host/host.h"
#include "frontend/base/flags.h"

namespace glassbox::frontend {

// -seed, -rtc and -icount
std::vector<Flag> timeFlags(emu::Host::Options& options);

}  // namespace glassbox::frontend
