#pragma once

#include "emu/debug/debugger.h"
#include "emu/host/socket.h"

namespace glassbox::gdb {

// How long an idle guest may keep gdb waiting.
inline constexpr std::chrono::milliseconds kPatience{20};

struct ServerOptions {
    bool startsPaused = false;
    bool staysOn = false;                  // A guest that switches the machine off only pauses it.
    std::function<void()> attend = [] {};  // Called between any two parts of the run.
    // Is told of each crash. While no gdb is attached, its answer says whether the machine goes on.
    std::function<bool(emu::Machine::Ending)> onCrash;
};

// Runs the machine to its end, and lets one gdb after another attach to it.
emu::Machine::Ending serve(const emu::Listener& listener, emu::Debugger& debugger, emu::Outside& outside,
                           const ServerOptions& options);

}  // namespace glassbox::gdb
