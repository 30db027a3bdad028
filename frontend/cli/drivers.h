#pragma once

#include "emu/debug/debugger.h"
#include "frontend/cli/session.h"

// The two ways in which `glassbox run` runs a session's machine to its end, with the monitor at hand.
namespace glassbox::cli {

emu::Machine::Ending runAlone(Session& session);
emu::Machine::Ending runUnderGdb(Session& session, const emu::Listener& listener);

}  // namespace glassbox::cli
