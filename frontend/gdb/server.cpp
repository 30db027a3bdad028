#include "frontend/gdb/server.h"

#include "frontend/gdb/stub.h"

namespace glassbox::gdb {

namespace {

using Cause = emu::Debugger::Stop::Cause;
using Ending = emu::Machine::Ending;

class Server {
public:
    Server(const emu::Listener& listener, emu::Debugger& debugger, emu::Outside& outside,
           const ServerOptions& options)
        : listener_(listener), debugger_(debugger), outside_(outside), options_(options) {}

    Ending run() {
        if (!options_.startsPaused) {
            debugger_.run();
        }
        while (!ending_) {
            debugger_.isRunning() ? advance() : rest();
            options_.attend();
            stub_ ? converse() : accept();
        }
        debugger_.finishInstruction();
        return *ending_;
    }

private:
    std::chrono::milliseconds patience() const {
        return debugger_.isRunning() || ending_ ? std::chrono::milliseconds{0} : kPatience;
    }

    void advance() {
        debugger_.advance();
        if (!debugger_.isRunning() && debugger_.lastStop().cause == Cause::Crashed) {
            const bool goesOn = options_.onCrash(debugger_.lastStop().ending);
            if (!stub_ && (goesOn || !options_.staysOn)) {
                goesOn ? debugger_.run() : void(ending_ = debugger_.lastStop().ending);
            }
        } else if (!stub_ && debugger_.lastStop().cause == Cause::Breakpoint) {
            debugger_.run();  // A magic one, with nobody to stop for.
        }
    }

    // The terminal still works while the machine is paused.
    void rest() {
        if (debugger_.machine().executor().stepper() == nullptr) {
            outside_.attend(debugger_.machine().inputs());
        }
        ending_ = outside_.wantsToQuit() ? std::optional{Ending::Quit} : std::nullopt;
    }

    void noteEnding() {
        const Cause cause = debugger_.lastStop().cause;
        const Ending ending = debugger_.lastStop().ending;
        const bool staysOn = options_.staysOn && (ending == Ending::PowerOff || ending == Ending::Reset);
        if ((cause == Cause::Ended && !staysOn) ||
            (!stub_ && (cause == Cause::EndOfRecording || cause == Cause::Departed))) {
            ending_ = ending;
        }
    }

    void accept() {
        noteEnding();
        peer_ = ending_ ? nullptr : listener_.accept(patience());
        if (peer_) {
            stub_.emplace(debugger_);
        }
    }

    void converse() {
        Stub& stub = *stub_;
        const auto tell = [&] {
            stub.reportStop();
            peer_->send(stub.takeOutput());
        };
        tell();
        noteEnding();
        if (!peer_->awaitInput(patience())) {
            return;
        }
        const std::string bytes = peer_->receive();
        stub.receive(bytes);
        tell();
        if (stub.state() == Stub::State::Killed) {
            const bool hasCrashed = debugger_.lastStop().cause == Cause::Crashed;
            ending_ = hasCrashed ? debugger_.lastStop().ending : Ending::PowerOff;
        } else if (bytes.empty() || stub.state() == Stub::State::Detached) {
            stub_.reset();
            peer_.reset();
            debugger_.run();
        }
    }

    const emu::Listener& listener_;
    emu::Debugger& debugger_;
    emu::Outside& outside_;
    const ServerOptions& options_;
    std::unique_ptr<emu::Socket> peer_;
    std::optional<Stub> stub_;
    std::optional<Ending> ending_;
};

}  // namespace

Ending serve(const emu::Listener& listener, emu::Debugger& debugger, emu::Outside& outside,
             const ServerOptions& options) {
    return Server{listener, debugger, outside, options}.run();
}

}  // namespace glassbox::gdb
