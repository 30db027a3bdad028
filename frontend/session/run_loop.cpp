#include "frontend/session/run_loop.h"

#include <fmt/core.h>

#include <utility>

#include "frontend/gdb/server.h"

namespace glassbox::frontend {

namespace {

using Cause = emu::RunStop::Cause;
using Sequel = emu::RunStop::Sequel;

// A machine that is paused may keep the terminal waiting as long as gdb.
constexpr std::chrono::milliseconds kPatience = gdb::Server::kPatience;

class RunLoop {
public:
    explicit RunLoop(Session& session) : session_(session), debugger_(session.makeDebugger()) {
        const RunOptions& options = session.options();
        if (const emu::Listener* listener = session.gdbListener()) {
            printNotice(fmt::format("{} gdb on {}", options.startsPaused ? "waiting for" : "listening for",
                                    listener->name()));
            session.host().setPatience(kPatience);
            gdb_.emplace(*listener, *debugger_, session.shell());
        }
        if (!options.startsPaused) {
            debugger_->run();
        }
    }

    emu::RunStop run() {
        std::optional<emu::RunStop> end;
        while (!end) {
            end = takeTurn();
        }
        debugger_->finishInstruction();
        session_.qmp().conclude(*debugger_);
        return *end;
    }

private:
    bool isAttended() const { return gdb_ && gdb_->isAttached(); }

    // gdb is told of a crash or of the end of a recording, and may then look around.
    bool isFinished() const {
        const emu::RunStop& stop = debugger_->lastStop();
        return isAttended() ? stop.cause == Cause::Ended && stop.sequel != Sequel::Hold
                            : stop.sequel == Sequel::Finish;
    }

    std::optional<emu::RunStop> takeTurn() {
        bool isQuitting = false;
        if (debugger_->isRunning()) {
            advance();
        } else {
            rest();
            isQuitting = session_.control().outside().wantsToQuit();
        }
        if (!isQuitting && !isFinished()) {
            session_.monitor().serve(*debugger_);
            session_.qmp().serve(*debugger_);
        }
        if (gdb_) {
            gdb_->report();
        }
        if (isQuitting || isFinished()) {
            return debugger_->lastStop();
        }
        if (gdb_) {
            gdb_->serve(debugger_->isRunning() ? std::chrono::milliseconds{0} : kPatience);
        }
        if (gdb_ && gdb_->hasKilled()) {  // That is like switching it off.
            return debugger_->lastStop().hasCrashed ? debugger_->lastStop()
                                                    : emu::RunStop{.isCutShort = false};
        }
        return std::nullopt;
    }

    void advance() {
        debugger_->advance();
        session_.reporter().printWarnings();
        const emu::RunStop& stop = debugger_->lastStop();
        if (stop.cause == Cause::Crashed) {
            reportCrash(stop.text);
        } else if (stop.breakpoint && !isAttended()) {
            printNotice(stop.text);
        }
        if (stop.sequel == Sequel::GoOn && !isAttended()) {
            debugger_->run();
        }
    }

    // The terminal still works while the machine is paused. With gdb, its server does the waiting.
    void rest() {
        emu::InputQueue& inputs = session_.machine().inputs();
        if (!gdb_) {
            session_.host().rest(inputs, kPatience);
        }
        session_.control().outside().attend(inputs);
    }

    // A guest that reboots into the same crash would fill the terminal.
    void reportCrash(std::string_view report) {
        session_.host().flush();
        const std::string cause{report.substr(0, report.find('\n'))};
        if (std::exchange(lastCrash_, cause) != cause) {
            printNotice(report.substr(0, report.size() - 1));
        }
    }

    Session& session_;
    const std::unique_ptr<emu::Debugger> debugger_;
    std::optional<gdb::Server> gdb_;
    std::string lastCrash_;  // The first line of its report.
};

}  // namespace

emu::RunStop runToEnd(Session& session) {
    try {
        return RunLoop{session}.run();
    } catch (const emu::StreamError& failure) {
        if (session.machine().isWithinInstruction()) {
            throw;
        }
        session.noteOutputFailure(failure.what());
        return {};
    }
}

}  // namespace glassbox::frontend
