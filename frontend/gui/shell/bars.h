#pragma once

#include "frontend/gui/shell/workbench.h"

// The strips above and below the panes.
namespace glassbox::gui {

void drawMenuBar(Workbench& bench);
void drawToolbar(Workbench& bench);
void drawStatusBar(Workbench& bench);
// What the status bar says, for the window's title.
std::string titleText(const Workbench& bench);

}  // namespace glassbox::gui
