#pragma once

#include "frontend/gui/shell/workbench.h"

namespace glassbox::gui {

// The commands that belong to no one pane.
void addCommands(Workbench& bench);
// Those for going back and for saving. addCommands() calls it.
void addTimeCommands(Workbench& bench);

}  // namespace glassbox::gui
