#pragma once

#include "devices/boards/sockets.h"

namespace glassbox::devices {

// What does as -action says. It may outlast `sockets`. Throws InputError if the board cannot do that.
std::function<void()> respondTo(Alarm alarm, emu::Machine& machine, const BoardConfig& config,
                                Sockets& sockets);

}  // namespace glassbox::devices
