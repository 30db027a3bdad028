#pragma once

#include <list>
#include <map>

#include "devices/boards/user_map.h"
#include "frontend/api/glassbox.h"
#include "frontend/session/session.h"

namespace glassbox {

struct Snapshot::Contents {
    std::string description;
    emu::Rewinder::Copy copy;
};

// Owns a machine, and runs it from one hook to the next.
class Machine::Core final : private emu::CharSink, private emu::Outside, private emu::JumpObserver {
public:
    // Each has the callback of its kind.
    struct Listener {
        emu::Watchpoint range;
        std::function<void(u64)> onCode, onBlock;
        std::function<void(const MemoryAccess&)> onMemory;
        std::function<bool(const Exception&)> onException;
        std::function<void()> onSlice;
    };
    using Space = emu::MemoryView::Space;

    // In core.cpp.
    Core(Isa isa, u64 ramBytes, Engine engine, bool isEmpty);
    Core(const std::vector<std::string>& flags, std::function<void(u8)> onSerial);
    // Both throw Error within an instruction, but a callback that only looks may have the second.
    emu::Machine& machine();
    emu::Machine& machineToLookAt();
    // These throw Error for a machine of another kind.
    const devices::UserMap& userMap();
    frontend::Archivist& archivist();
    void addDevice(u64 address, u64 bytes, std::function<u64(u64, unsigned)> onRead,
                   std::function<void(u64, unsigned, u64)> onWrite);

    // In core_run.cpp.
    Stop run(std::optional<u64> destination, u64 mostSteps);
    void stop();
    Hook add(Listener listener);
    void remove(Hook hook);

    // In core_past.cpp. Every change from outside goes through the first five, so that it can be repeated.
    void setPc(u64 address);
    void writeRegister(unsigned index, const ir::Bits& value);
    void writeMemory(Space space, u64 address, std::span<const u8> bytes);
    void push(emu::Channel channel, std::span<const u8> bytes);
    void reset();
    std::shared_ptr<const Snapshot::Contents> snapshot();
    void restore(const std::shared_ptr<const Snapshot::Contents>& contents);
    void saveRecording(const std::string& path);
    void keepHistory(u64 mostBytes);

    // In core_debug.cpp.
    emu::Symbols& symbols();
    emu::Debugger& debugger();
    // Gives the debugger a command, and lets it run the machine until that is done.
    Stop drive(const std::function<void(emu::Debugger&)>& command);
    std::string command(std::string_view line);

private:
    class Device;
    // What a bare machine has in the place of a session's.
    struct BareParts {
        explicit BareParts(emu::Outside& outside) : journal(outside) {}

        emu::Journal journal;
        emu::History history{journal, 0};
        emu::Rewinder rewinder;
        emu::FileClaims claims;
        frontend::Shell shell{claims};
        emu::Symbols symbols;
        std::optional<devices::UserMap> userMap;
        std::unique_ptr<emu::Machine> machine;
    };
    // While it lasts, nothing else may run the machine.
    class Running {
    public:
        explicit Running(Core& core);
        Running(const Running&) = delete;
        ~Running() { core_.isRunning_ = core_.isDriven_ = false; }

    private:
        Core& core_;
    };
    enum class Callback : u8 { None, Looking, OfDevice };

    // A run returns to its caller at a reset, and at a crash.
    static constexpr emu::RunControl::Rules kRules{.reboots = false};

    void put(u8 byte) override;
    // A bare CPU has nothing outside it.
    void exchange(emu::InputQueue&) override {}
    emu::Nanoseconds idle(const emu::InputQueue&, emu::Nanoseconds, emu::Nanoseconds deadline) override {
        return deadline;
    }
    bool hasInputEnded() const override { return true; }
    bool wantsToQuit() const override { return false; }
    bool noteJump(u64 destination) override;

    void wire();
    void callWithinInstruction(Callback kind, const auto& callback) {
        callback_ = kind;
        try {
            callback();
        } catch (...) {  // It waits until the instruction has ended.
            thrown_ = thrown_ ? thrown_ : std::current_exception();
            machine_->endSlice();
        }
        callback_ = Callback::None;
    }
    void rethrow();

    void arm();
    void observeJumps();
    std::optional<Stop> advance(u64 lastStep, bool& isAtProbe);
    // Those that are there when it is called, and are not removed meanwhile.
    void forEachListener(const std::function<void(Hook, const Listener&)>& visit);
    void callCodeHooks();
    void callSliceHooks();
    void callMemoryHooks(std::span<const emu::WatchHit> hits);
    std::optional<Stop> callExceptionHooks();
    std::optional<Stop> stopFor(const emu::RunStop& stop);

    bool needsJournal() const { return history_->hasBegun() || (session_ && start_); }
    void noteEdit(emu::Journal::Entry entry);
    // For a change that may touch any of them.
    void editRegisters(const std::function<void()>& edit);
    void startAfresh(const std::shared_ptr<const Snapshot::Contents>& start);

    std::string description_;  // Machines that were made alike have the same.
    std::function<void(u8)> onSerial_;
    std::list<std::unique_ptr<emu::BusTarget>> devices_;
    u64 deviceBytes_ = 0;
    std::optional<frontend::Session> session_;
    std::optional<BareParts> bare_;
    emu::Machine* machine_ = nullptr;
    emu::Journal* journal_ = nullptr;
    emu::History* history_ = nullptr;
    emu::Rewinder* rewinder_ = nullptr;
    std::optional<emu::RunControl> control_;
    std::optional<emu::Debugger> debugger_;            // Made when it is first needed.
    std::shared_ptr<const Snapshot::Contents> start_;  // Of the journal.
    bool hasHandlers_ = true;                          // The guest deals with its own exceptions.

    std::map<Hook, std::shared_ptr<const Listener>> listeners_;
    u64 hookCount_ = 0;
    std::vector<Hook> watchers_;  // Of each watchpoint.
    std::vector<const Listener*> blockListeners_;
    std::optional<u64> destination_;  // It keeps its breakpoint, since moving one costs much.
    bool hasDestination_ = false;     // In this run.
    bool isArmed_ = true;
    bool goesByStep_ = false;
    std::optional<std::pair<u64, u64>> lastHooked_, lastBlock_;  // The step and the pc.
    std::optional<std::pair<u64, u64>> lastStop_;
    u64 stepsTaken_ = 0;  // By the latest advance().

    bool isRunning_ = false;
    bool isDriven_ = false;  // By the debugger.
    Callback callback_ = Callback::None;
    bool isStopRequested_ = false;
    std::exception_ptr thrown_;
    std::vector<emu::ExceptionRecord> raised_;
};

namespace api {

// As the command line spells it.
std::string_view nameOf(Isa isa);

// What goes wrong inside the emulator reaches the user as an Error.
auto guarded(const auto& action) {
    try {
        return action();
    } catch (const emu::InputError& cause) {
        throw Error(cause.what());
    }
}

}  // namespace api

}  // namespace glassbox
