#pragma once

#include "frontend/gui/gui.h"

namespace glassbox::gui {

void runScreenWindow(const std::string& title, const emu::Display& display, emu::Mailbox& mailbox,
                     const std::function<void()>& run);

}  // namespace glassbox::gui
