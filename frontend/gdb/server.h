#pragma once

#include "emu/host/socket.h"
#include "frontend/gdb/stub.h"

namespace glassbox::gdb {

// Lets one gdb after another attach to a machine. Its owner advances the debugger.
class Server {
public:
    Server(const emu::Listener& listener, emu::Debugger& debugger, frontend::Shell& shell)
        : listener_(listener), debugger_(debugger), shell_(shell) {}

    bool isAttached() const { return stub_.has_value(); }
    bool hasKilled() const { return stub_ && stub_->state() == Stub::State::Killed; }
    // Tells gdb if the machine has stopped.
    void report();
    // Takes a new gdb, or the packets of the one that is attached, and waits so long for either. A machine
    // that gdb leaves runs on.
    void serve(std::chrono::milliseconds patience);

private:
    const emu::Listener& listener_;
    emu::Debugger& debugger_;
    frontend::Shell& shell_;
    std::unique_ptr<emu::Socket> peer_;
    std::optional<Stub> stub_;
};

}  // namespace glassbox::gdb
