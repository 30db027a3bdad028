#pragma once

#include "frontend/session/session.h"

namespace glassbox::frontend {

// What `glassbox run` does: it runs the machine to its end, and serves the monitor and gdb between the parts
// of the run. Returns how it has ended.
emu::RunStop runToEnd(Session& session);

}  // namespace glassbox::frontend
