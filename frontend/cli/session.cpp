#include "frontend/cli/session.h"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "emu/debug/views.h"
#include "emu/digest.h"
#include "frontend/cli/screenshot.h"
#include "frontend/gdb/server.h"

namespace glassbox::cli {

namespace {

using Ending = emu::Machine::Ending;
using Verdict = emu::Referee::Verdict;

void printDigest(emu::Machine& machine) {
    emu::Digest digest;
    machine.visitState(digest);
    fmt::print(stderr, "digest: steps={} state={}\n", machine.steps(), digest.hex());
}

ExitStatus statusOf(Verdict verdict) {
    switch (verdict) {
        case Verdict::Pass: return ExitStatus::Success;
        case Verdict::Fail: return ExitStatus::GuestFailed;
        default: return ExitStatus::TimedOut;
    }
}

ExitStatus reportEnding(const emu::Machine& machine, Ending ending) {
    switch (ending) {
        case Ending::Exit: return static_cast<ExitStatus>(machine.exitStatus());
        case Ending::Crash:
        case Ending::ExceptionLoop: return ExitStatus::GuestCrashed;
        case Ending::Halted: printNotice("the guest has halted for good, short of --stop-after"); break;
        default: break;
    }
    return ExitStatus::Success;
}

}  // namespace

Session::Session(RunOptions options)
    : options_(std::move(options)),
      serial_(emu::openStream("serial file", options_.serial)),
      referee_(options_.rules,
               [this](Verdict verdict) { machine_->exit(static_cast<u8>(statusOf(verdict))); }),
      host_(*serial_, options_.seed, referee_),
      consoles_(options_, *serial_, host_, referee_) {
    emu::Engine& engine = options_.config.engine.engine;
    const bool lacksJit = engine == emu::Engine::Jit && !emu::hostSupportsJit();
    if (lacksJit) {
        engine = emu::Engine::Interpreter;
    }
    for (const std::string& path : options_.symbolFiles) {
        symbols_.load(path);
    }
    if (!options_.screenshot.empty()) {
        screenshot_.emplace("screenshot", options_.screenshot, emu::File::Mode::Create);
    }
    machine_ = options_.board->build(options_.config, referee_.watch(*serial_));
    if (options_.writesPerfMap) {
        writePerfMap(*machine_, symbols());
    }
    if (options_.printsStats) {
        profile_.emplace(*machine_);
    }
    startTrace();
    if (options_.gdb) {
        gdbListener_.emplace(*options_.gdb);
    }
    boot();
    if (lacksJit && !isOnlyADump()) {
        printNotice(kNoJitNotice);  // Only now, so that bad input still gets one line.
    }
}

emu::Symbols& Session::symbols() {
    try {
        if (!std::exchange(hasKernelSymbols_, true) && !options_.config.kernel.empty()) {
            symbols_.loadIfElf(options_.config.kernel);
        }
    } catch (const emu::InputError& error) {
        symbolWarning_ = error.what();
    }
    return symbols_;
}

void Session::boot() {
    host_.flush();
    host_.supplyBoot(machine_->inputs());
    machine_->boot();
}

void Session::startTrace() {
    if (!options_.traceFile.empty()) {
        traceFile_.emplace("log file", options_.traceFile, emu::File::Mode::Create);
    }
    emu::startTrace(*machine_, options_.trace.namesCode() ? symbols() : symbols_, options_.trace,
                    [this](std::string_view lines) {
                        const std::span bytes{reinterpret_cast<const u8*>(lines.data()), lines.size()};
                        traceFile_ ? traceFile_->write(bytes) : void(emu::writeAll(STDERR_FILENO, bytes));
                    });
}

// A guest that reboots into the same crash would fill the terminal.
bool Session::reportCrash(Ending ending) {
    host_.flush();
    std::string report = emu::crashReport(*machine_, symbols());
    const std::string cause = report.substr(0, report.find('\n'));
    if (std::exchange(lastCrash_, cause) != cause) {
        report.pop_back();
        printNotice(report);
    }
    return ending == Ending::Crash && options_.reboots;
}

Ending Session::run() {
    if (gdbListener_) {
        return runUnderGdb(*gdbListener_);
    }
    for (;; boot()) {
        const Ending ending = machine_->run(host_, options_.stepLimit);
        const bool hasCrashed = ending == Ending::Crash || ending == Ending::ExceptionLoop;
        if (hasCrashed ? !reportCrash(ending) : ending != Ending::Reset || !options_.reboots) {
            return ending;
        }
    }
}

Ending Session::runUnderGdb(const gdb::Listener& listener) {
    printNotice(fmt::format("{} gdb on {}", options_.startsPaused ? "waiting for" : "listening for",
                            listener.name()));
    host_.setPatience(gdb::kPatience);
    emu::Debugger debugger{*machine_, host_, symbols(), {options_.reboots, options_.stepLimit}};
    debugger.setStopsAtMagicBreakpoints(options_.stopsAtMagicBreakpoints);
    return gdb::serve(listener, debugger, host_,
                      {options_.startsPaused, [this](Ending ending) { return reportCrash(ending); }});
}

// The last line is whole only if the guest itself ended the run.
ExitStatus Session::reportVerdict(Ending ending) {
    const bool wasCutShort = ending == Ending::StepLimit || ending == Ending::Quit;
    const ExitStatus status = reportEnding(*machine_, ending);
    wasCutShort ? void(referee_.judgeUnfinishedLines()) : referee_.finishLines();
    if (const std::optional<Verdict> verdict = referee_.verdict()) {
        if (verdict != Verdict::Pass) {
            printNotice(verdict == Verdict::Fail ? "the guest's output matches --fail-on" : "timed out");
        }
        return statusOf(*verdict);
    }
    if (options_.rules.passOn.empty()) {
        return status;
    }
    printNotice("the run ended with no match for --pass-on");
    return status == ExitStatus::Success ? ExitStatus::GuestFailed : status;
}

ExitStatus Session::conclude(Ending ending) {
    host_.flush();
    if (serial_->wantsToQuit()) {
        printNotice("terminated by Ctrl-A x");
    }
    const ExitStatus status = reportVerdict(ending);
    if (screenshot_) {
        screenshot_->write(encodeImage(machine_->display()->render(), options_.screenshot));
    }
    if (profile_) {
        profile_->print();
    }
    if (options_.printsDigest) {
        printDigest(*machine_);
    }
    return status;
}

}  // namespace glassbox::cli
