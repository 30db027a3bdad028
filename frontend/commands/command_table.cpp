#include "emu/debug/memory_dump.h"
#include "emu/debug/views.h"
#include "frontend/commands/handlers.h"
#include "frontend/commands/shell.h"

namespace glassbox::frontend {

namespace {

using Space = emu::MemoryView::Space;

Reply quit(const Request& r) {
    r.shell.quit("");
    return {};
}

Reply pause(const Request& r) {
    r.debugger.pause();
    return {};
}

Reply showMemory(const Request& r, Space space) {
    return {
        Record{"{dump}", {{"dump", emu::dumpMemory(r.machine, r.debugger.symbols(), space, r.argument)}}}};
}

}  // namespace

// Those that QEMU's monitor has too keep its names, and the form of its answers.
std::vector<Command> commandTable() {
    using enum Command::Effect;
    std::vector<Command> table{
        {"quit", "", "exit the emulator", quit, Looks, "q"},
        {"stop", "", "pause the machine", pause, Runs, "s"},
        {"cont", "", "let it go on", resume, Runs, "c"},
        {"system_reset", "", "reset it", reset, Alters},
        {"savevm", "NAME", "save a snapshot as NAME.gbx", saveSnapshot},
        {"loadvm", "NAME", "return to one that this run has saved", loadSnapshot, Alters},
        {"info status", "", "whether it runs", showStatus},
        {"info cpus", "", "where each CPU is", showCpus},
        {"cpu", "NUMBER", "choose a CPU", chooseCpu},
        {"info registers", "", "general and system registers, decoded",
         [](const Request& r) { return Reply{emu::registerTable(r.machine.cpu())}; }, Looks, "registers"},
        {"x", "/FORMAT ADDRESS", "memory: a count, one of xduoci, and one of bhwg",
         [](const Request& r) { return showMemory(r, Space::Virtual); }},
        {"xp", "/FORMAT ADDRESS", "the same, at a physical address",
         [](const Request& r) { return showMemory(r, Space::Physical); }},
        {"branches", "", "the last branches",
         [](const Request& r) {
             return Reply{emu::branchTable(r.machine.cpu().branches(), r.debugger.symbols(),
                                           emu::BranchHistory::kCapacity)};
         }},
        {"exceptions", "", "the last exceptions and interrupts", showExceptions},

        {"sendkey", "KEYS", "press and release keys, such as ctrl-alt-delete", sendKeys},
        {"mouse_move", "RIGHT DOWN [WHEEL]", "move the mouse", moveMouse},
        {"mouse_button", "BUTTONS", "hold down these of 1 (left), 2 (right) and 4 (middle)", setMouseButtons},
        {"screendump", "FILE [-f png|ppm]", "save the screen; by default as PNG if the name ends in .png",
         dumpScreen},
    };
    for (const auto& family : {panelCommands(), dumpCommands(), sourceCommands(), controlCommands(),
                               viewCommands(), codeCommands()}) {
        table.insert(table.end(), family.begin(), family.end());
    }
    return table;
}

}  // namespace glassbox::frontend
