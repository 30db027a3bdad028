#pragma once

#include <array>

#include "frontend/gui/shell/pane.h"

namespace glassbox::gui {

class Workbench;

// The places that hold panes, each as a row of tabs.
enum class Slot : u8 { Left, Middle, Right, LowerLeft, LowerRight, Side, LowerSide };

// Null if the machine has no such thing.
using PaneMaker = std::unique_ptr<Pane>(Workbench& bench);
PaneMaker makeCodePane, makeInstructionPane, makeRegionPane, makeHostPane, makeScreenPane, makeConsolePane,
    makeBranchesPane, makeExceptionsPane, makeHotPane, makeCrashPane, makeSourcePane, makeMemoryPane,
    makePageWalkPane, makeTablesPane, makeDevicesPane, makeRegistersPane, makeStackPane, makeBreakpointsPane,
    makeSymbolsPane, makeExpectedPane;

struct PaneKind {
    enum class Pace : u8 { AtStops, Live };  // A live pane also follows a running guest.

    std::string_view id;  // In the settings, so it never changes.
    std::string_view title;
    Slot home;
    SDL_Keycode letter;  // With Ctrl and Shift.
    Pace pace;
    PaneMaker* make;
    std::string_view keys;  // Those of the pane itself.
};

// Panes are refreshed in this order. The code comes first, because it may move the cursor.
inline constexpr auto kPaneKinds = [] {
    using enum Slot;
    using enum PaneKind::Pace;
    return std::to_array<PaneKind>({
        {"code", "Code", Left, 'd', AtStops, makeCodePane, "Enter follows a jump"},
        {"ir", "IR", Middle, 'i', AtStops, makeInstructionPane},
        {"region", "Region", Middle, 'g', AtStops, makeRegionPane, "Left and Right choose the pass"},
        {"host", "Host code", Right, 'h', AtStops, makeHostPane},
        {"expected", "Expected", LowerLeft, 'e', AtStops, makeExpectedPane},
        {"screen", "Screen", LowerLeft, 's', AtStops, makeScreenPane,
         "Ctrl+Alt+G grabs or frees mouse and keys"},
        {"console", "Console", LowerLeft, 't', AtStops, makeConsolePane, "Ctrl+Shift+V pastes"},
        {"branches", "Branches", LowerLeft, 'j', Live, makeBranchesPane},
        {"exceptions", "Exceptions", LowerLeft, 'x', Live, makeExceptionsPane},
        {"hot", "Hot regions", LowerLeft, 'f', Live, makeHotPane},
        {"crash", "Crash", LowerLeft, 'a', AtStops, makeCrashPane},
        {"source", "Source", LowerRight, 'o', AtStops, makeSourcePane},
        {"memory", "Memory", LowerRight, 'm', Live, makeMemoryPane,
         "Hex digits edit, Space changes the space"},
        {"walk", "Page walk", LowerRight, 'p', Live, makePageWalkPane},
        {"tables", "Tables", LowerRight, 'l', AtStops, makeTablesPane, "Left and Right choose the table"},
        {"devices", "Devices", LowerRight, 'w', Live, makeDevicesPane, "Left and Right choose the device"},
        {"registers", "Registers", Side, 'r', Live, makeRegistersPane,
         "Enter edits, Space unfolds or picks lanes"},
        {"stack", "Call stack", LowerSide, 'k', AtStops, makeStackPane},
        {"breakpoints", "Breakpoints", LowerSide, 'b', Live, makeBreakpointsPane,
         "Enter edits, Space disables, Delete removes"},
        {"symbols", "Symbols", LowerSide, 'y', AtStops, makeSymbolsPane},
    });
}();

// An index into kPaneKinds, which can be written as the pane's id.
struct PaneId {
    unsigned index = 0;

    constexpr explicit PaneId(unsigned at) : index(at) {}
    consteval PaneId(const char* id) {
        while (kPaneKinds.at(index).id != id) {
            ++index;
        }
    }
    const PaneKind& kind() const { return kPaneKinds[index]; }
    bool operator==(const PaneId&) const = default;
};

}  // namespace glassbox::gui
