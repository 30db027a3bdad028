#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "emu/base/input_error.h"
#include "emu/base/table.h"

namespace glassbox::emu {
class Debugger;
class Display;
class Listener;
class IrDebugger;
class Mailbox;
class SoundOutput;
}  // namespace glassbox::emu

namespace glassbox::frontend {
class Shell;
}

// The windows. Their libraries take longer to load than a small guest takes to run, so they live in a module
// beside the program, which these functions load.
namespace glassbox::gui {

// No window could be opened, and the machine has not been touched.
class NoWindow : public emu::InputError {
public:
    using InputError::InputError;
};

struct DebuggerSetup {
    std::string title;  // What is being debugged.
    frontend::Shell& shell;
    // Attached to the debugger's Outside. Without one, the guest has no screen or console, and must not idle.
    emu::Mailbox* mailbox = nullptr;
    std::function<void()> flushOutput = [] {};  // Passes on what the guest has printed just before a stop.
    std::function<void(const std::string& path)> save;  // Writes a snapshot, if the machine can have one.
    std::function<emu::Table()> expectations;           // Those of a test, beside the present state.
    std::map<std::string, std::string> sources;         // Texts that are in no file, by their names.
    bool stopsAtMagicBreakpoints = false;
    std::string warning;                         // Shown at the start.
    const emu::Listener* gdbListener = nullptr;  // Where gdb may attach.
};

// Returns when the user closes the window. Throws NoWindow.
void showDebugger(emu::Debugger& debugger, const DebuggerSetup& setup);
// Shows the screen while `run` runs the machine on another thread. Throws NoWindow, or what `run` throws.
void showScreen(const std::string& title, const emu::Display& display, emu::Mailbox& mailbox,
                const std::function<void()>& run);
// For a region with no machine around it. Returns when the user closes the window. Throws NoWindow.
void showIr(const std::string& title, emu::IrDebugger& debugger);

// Whether there is a display to open windows on.
bool hasDesktop();
// The host's loudspeakers, which need no display. Throws InputError.
std::unique_ptr<emu::SoundOutput> openSpeakers(unsigned rate);

// What the module exports, as `glassboxWindows`.
struct Windows {
    decltype(&gui::showDebugger) showDebugger;
    decltype(&gui::showScreen) showScreen;
    decltype(&gui::showIr) showIr;
    decltype(&gui::openSpeakers) openSpeakers;
};

}  // namespace glassbox::gui
