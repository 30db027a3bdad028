#pragma once

#include "frontend/commands/shell.h"
#include "frontend/gdb/packets.h"
#include "frontend/gdb/register_file.h"

namespace glassbox::gdb {

// One conversation with gdb, apart from its socket. GDB manual, appendix E.
class Stub {
public:
    enum class State : u8 { Attached, Detached, Killed };

    // Pauses the machine. Its breakpoints go with it.
    Stub(emu::Debugger& debugger, frontend::Shell& shell);
    Stub(const Stub&) = delete;
    Stub& operator=(const Stub&) = delete;
    ~Stub();

    void receive(std::string_view bytes);
    // Tells gdb, if it waits for the machine and that has stopped.
    void reportStop();
    std::string takeOutput() { return std::exchange(output_, {}); }
    State state() const { return state_; }

private:
    using Reply = std::optional<std::string>;  // None while the machine runs.
    using Space = emu::MemoryView::Space;
    struct Point {
        u64 type, address, length;
        bool operator<(const Point& other) const {
            return std::tie(type, address, length) < std::tie(other.type, other.address, other.length);
        }
    };

    void send(std::string_view payload);
    void print(std::string_view text);
    Reply answer(Fields packet);
    std::string changeSetting(Fields& packet);
    Reply answerQuery(Fields& packet);
    Reply answerVerbose(Fields& packet);
    Reply resume(bool steps, bool isBackwards = false);
    Reply resumeAt(char command, Fields& packet);
    Reply resumeThreads(Fields& packet);
    const emu::Cpu& cpuOfThread(u64 thread) const;
    std::optional<unsigned> takeCpu(Fields& packet) const;
    void chooseThread(Fields& packet);
    bool gdbSupports(std::string_view feature) const;
    std::string stopReply() const;
    std::string readRegisters() const;
    void writeRegisters(std::span<const u8> bytes);
    std::string readMemory(Fields& packet) const;
    void writeMemory(Fields& packet, bool isBinary);
    std::string changePoint(Fields& packet, bool inserts);
    std::string readDescription(Fields& packet) const;
    std::string runMonitor(Fields& packet);

    emu::Debugger& debugger_;
    frontend::Shell& shell_;
    RegisterFile registers_;
    PacketReader reader_;
    std::string output_;
    std::string lastSent_;
    std::map<Point, emu::BreakpointId> points_;
    std::vector<std::string> gdbFeatures_;
    std::optional<unsigned> resumedCpu_;  // By Hc.
    Space space_ = Space::Virtual;        // Of the packets that read and write memory.
    State state_ = State::Attached;
    bool acknowledges_ = true;
    bool awaitsStop_ = false;
    bool wasInterrupted_ = false;
    bool isInterruptWaiting_ = false;
};

}  // namespace glassbox::gdb
