// Commands that control the machine, or show the state of its CPUs and devices.

#include <fmt/core.h>

#include "emu/base/input_error.h"
#include "emu/debug/views.h"
#include "frontend/commands/handlers.h"
#include "frontend/commands/shell.h"

namespace glassbox::frontend {

namespace {

const Shell::Snapshots& snapshotsOf(const Request& r) {
    if (!r.shell.snapshots().keep) {
        throw emu::InputError("a script has snapshot(), restore() and save() for that");
    }
    return r.shell.snapshots();
}

}  // namespace

Reply resume(const Request& r) {
    if (r.machine.fate() && !r.debugger.isInPast()) {
        throw emu::InputError("the machine has ended; it needs a system_reset");
    }
    if (!r.debugger.isRunning()) {
        r.debugger.run();
    }
    return {};
}

Reply reset(const Request& r) {
    const bool wasRunning = r.debugger.isRunning();
    r.debugger.reset();
    r.shell.note(Shell::Deed::Reset);
    if (wasRunning) {
        r.debugger.run();
    }
    return {};
}

Reply saveSnapshot(const Request& r) {
    snapshotsOf(r).keep(std::string{r.argument});
    return {};
}

Reply loadSnapshot(const Request& r) {
    const bool wasRunning = r.debugger.isRunning();
    snapshotsOf(r).returnTo(std::string{r.argument});
    r.debugger.pause();
    r.debugger.forgetStop();
    r.shell.note(Shell::Deed::Return);
    if (wasRunning) {
        r.debugger.run();
    }
    return {};
}

Reply chooseCpu(const Request& r) {
    if (r.number() >= r.machine.cpus().size()) {
        throw emu::InputError("there is no such CPU");
    }
    r.debugger.focusOn(r.number());
    return {};
}

Reply showStatus(const Request& r) {
    const bool isShutDown = r.machine.fate().has_value();
    return {Record{
        isShutDown ? "VM status: {status} (shutdown)\n" : "VM status: {status}\n",
        {{"status", std::string{r.debugger.isRunning() ? "running" : "paused"}}, {"shutdown", isShutDown}}}};
}

Reply showCpus(const Request& r) {
    Reply reply;
    for (const std::unique_ptr<emu::Cpu>& cpu : r.machine.cpus()) {
        const bool isChosen = cpu.get() == &r.machine.cpu();
        const std::string mark = isChosen ? "*" : " ";
        reply.emplace_back(Record{mark + " CPU #{cpu}: pc={pc:#x}" + (cpu->isIdle() ? " (halted)\n" : "\n"),
                                  {{"cpu", u64{cpu->index()}},
                                   {"pc", cpu->pc()},
                                   {"chosen", isChosen},
                                   {"halted", cpu->isIdle()}}});
    }
    return reply;
}

Reply showExceptions(const Request& r) {
    const emu::ExceptionHistory& history = r.machine.cpu().exceptions();
    emu::Table table{"The last exceptions"};
    for (unsigned age = history.size(); age-- > 0;) {
        table.rows.push_back({fmt::format("step {}", history.at(age).step),
                              emu::exceptionText(r.machine, r.debugger.symbols(), history.at(age))});
    }
    return {table};
}

}  // namespace glassbox::frontend
