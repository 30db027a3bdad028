#pragma once

#include "frontend/gui/gui.h"

namespace glassbox::gui {

void runDebuggerWindow(emu::Debugger& debugger, const DebuggerSetup& setup);

}  // namespace glassbox::gui
