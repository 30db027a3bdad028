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
        case Ending::Departed: return ExitStatus::Departed;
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
               [this](Verdict verdict) { machine_->dismiss(static_cast<u8>(statusOf(verdict))); }),
      host_(*serial_, options_.seed, referee_),
      archivist_(options_, host_),
      consoles_(options_, *serial_, host_, [this](emu::CharSink& output) -> emu::CharSink& {
          return archivist_.watch(referee_.watch(output));
      }) {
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
    machine_ = options_.board->build(options_.config, archivist_.watchConsole(referee_.watch(*serial_)));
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
    archivist_.start(*machine_);
    if (options_.face == Face::Plain && !(options_.savePath + options_.recordPath).empty()) {
        host_.addPeer(interruption_.emplace());
    }
    if (lacksJit && !isOnlyADump()) {
        printNotice(kNoJitNotice);  // Only now, so that bad input still gets one line.
    }
}

emu::Symbols& Session::symbols() {
    const devices::BoardConfig& config = options_.config;
    try {
        if (!std::exchange(hasKernelSymbols_, true) && !config.kernel.empty()) {
            symbols_.loadIfElf(config.kernel, config.media->openFile("kernel", config.kernel));
        }
    } catch (const emu::InputError& error) {
        symbolWarning_ = error.what();
    }
    return symbols_;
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
    emu::Outside& outside = archivist_.outside();
    for (;; outside.boot(*machine_)) {
        const Ending ending = machine_->run(outside, options_.stepLimit);
        const bool hasCrashed = ending == Ending::Crash || ending == Ending::ExceptionLoop;
        const bool reboots = hasCrashed ? reportCrash(ending) : ending == Ending::Reset && options_.reboots;
        // A run under a debugger may have gone on from there.
        const bool isFollowed = archivist_.isPast() && (hasCrashed || ending == machine_->fate());
        if (!reboots && !isFollowed) {
            return ending;
        }
        host_.flush();
    }
}

Ending Session::runUnderGdb(const gdb::Listener& listener) {
    printNotice(fmt::format("{} gdb on {}", options_.startsPaused ? "waiting for" : "listening for",
                            listener.name()));
    host_.setPatience(gdb::kPatience);
    emu::Debugger debugger{*machine_, archivist_.outside(), symbols(), archivist_.debuggerOptions()};
    debugger.setStopsAtMagicBreakpoints(options_.stopsAtMagicBreakpoints);
    return gdb::serve(listener, debugger, archivist_.outside(),
                      {options_.startsPaused, [this](Ending ending) { return reportCrash(ending); }});
}

// The last line is whole only if the guest itself ended the run.
ExitStatus Session::reportVerdict(Ending ending) {
    const bool wasCutShort =
        ending == Ending::StepLimit || ending == Ending::Quit || ending == Ending::Replayed;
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
    if (ending == Ending::Departed) {
        printNotice(archivist_.outside().departure());
    }
    const ExitStatus status = archivist_.conclude(reportVerdict(ending));
    if (screenshot_) {
        screenshot_->write(encodeImage(machine_->display()->render(), options_.screenshot));
    }
    if (profile_) {
        profile_->print();
    }
    if (options_.printsDigest && !archivist_.hasReplayedAll()) {
        printDigest(machine_->steps(), emu::digestOf(*machine_));
    }
    return status;
}

}  // namespace glassbox::cli
