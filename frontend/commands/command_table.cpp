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
    return {
        {"quit", "", "exit the emulator", quit, Looks, "q"},
        {"stop", "", "pause the machine", pause, Runs, "s"},
        {"cont", "", "let it go on", resume, Runs, "c"},
        {"system_reset", "", "reset it", reset, Alters},
        {"info status", "", "whether it runs", showStatus},
        {"info cpus", "", "where each CPU is", showCpus},
        {"cpu", "NUMBER", "choose a CPU", chooseCpu},
        {"info registers", "", "general and system registers, decoded",
         [](const Request& r) { return Reply{emu::registerTable(r.machine.cpu())}; }, Looks, "registers"},
        {"print", "EXPRESSION", "its value",
         [](const Request& r) {
             return Reply{Record{"{value:#x}\n", {{"value", r.number()}}}};
         },
         Looks, "p"},
        {"x", "/FORMAT ADDRESS", "memory: a count, one of xduoci, and one of bhwg",
         [](const Request& r) { return showMemory(r, Space::Virtual); }},
        {"xp", "/FORMAT ADDRESS", "the same, at a physical address",
         [](const Request& r) { return showMemory(r, Space::Physical); }},
        {"walk", "[ADDRESS]", "the page walk",
         [](const Request& r) { return Reply{r.debugger.inspector().pageWalk(r.addressOrPc())}; }},
        {"tables", "[NAME]", "the GDT, LDT, IDT and TSS, or the vector table", showDescriptorTables},
        {"stack", "", "the call stack", showCallStack},
        {"branches", "", "the last branches",
         [](const Request& r) {
             return Reply{emu::branchTable(r.machine.cpu().branches(), r.debugger.symbols(),
                                           emu::BranchHistory::kCapacity)};
         }},
        {"exceptions", "", "the last exceptions and interrupts", showExceptions},
        {"device", "[NAME]", "the registers of a device", showDevice},

        {"disassemble", "[ADDRESS]", "code, in the CPU's present mode", showInstructions},
        {"ir", "[ADDRESS]", "the IR of one instruction", showInstructionIr},
        {"region", "[ADDRESS]", "the IR of a region, after each pass", showRegionIr},
        {"host", "[ADDRESS]", "the JIT's code for that region", showHostCode},
        {"step-op", "", "run one IR op, and show the values so far", stepOp, Runs},
        {"step-op-back", "", "go back by one IR op", stepOpBack, Runs},
        {"step", "[NUMBER]", "go to that step of the run, and say how far history reaches", goToStep, Runs},
        {"last-write", "WHAT", "go back to the last write of a register, or of ADDRESS[,BYTES]",
         goToLastWrite, Runs},

        {"sendkey", "KEYS", "press and release keys, such as ctrl-alt-delete", sendKeys},
        {"screendump", "FILE [-f png|ppm]", "save the screen; by default as PNG if the name ends in .png",
         dumpScreen},
    };
}

}  // namespace glassbox::frontend
