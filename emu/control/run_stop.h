#pragma once

#include <optional>
#include <string>

#include "emu/machine/machine.h"

namespace glassbox::emu {

using BreakpointId = unsigned;

// Why a machine stands still. RunControl gives the causes that are the machine's own, and a debugger adds the
// rest.
struct RunStop {
    enum class Cause : u8 {
        Paused,  // At the start and after a reset, too.
        Stepped,
        Breakpoint,
        Rebooted,  // The guest has had the reset that it asked for. Nobody stays stopped for this.
        Crashed,   // A debugger makes the text the crash report.
        Ended,     // Only a reset lets it go on, or going back.
        Found,     // The end of a search for a write, which the text describes.
        StartOfHistory,
        EndOfRecording,
        Departed,
    };
    // What is to follow when nobody is there to decide.
    enum class Sequel : u8 { Hold, GoOn, Finish };

    Cause cause = Cause::Paused;
    std::string text;
    Sequel sequel = Sequel::Hold;

    Machine::Ending ending = Machine::Ending::Quit;
    std::optional<u8> guestStatus;  // If the guest has chosen an exit status.
    bool hasCrashed = false;
    bool isCutShort = true;  // The guest had more to do.

    std::optional<BreakpointId> breakpoint;
    std::optional<WatchHit> access;
    std::optional<unsigned> cpu;  // That met the breakpoint.
};

}  // namespace glassbox::emu
