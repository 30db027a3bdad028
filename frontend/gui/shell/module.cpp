#include "frontend/gui/shell/debugger_window.h"
#include "frontend/gui/shell/ir_window.h"
#include "frontend/gui/shell/screen_window.h"
#include "frontend/gui/shell/speakers.h"

extern "C" const glassbox::gui::Windows glassboxWindows{
    glassbox::gui::runDebuggerWindow, glassbox::gui::runScreenWindow, glassbox::gui::runIrWindow,
    glassbox::gui::openSdlSpeakers};
