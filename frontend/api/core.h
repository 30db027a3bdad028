#pragma once

#include <list>
#include <map>

#include "frontend/api/glassbox.h"
#include "frontend/api/page_keeper.h"
#include "frontend/session/session.h"

namespace glassbox {

// Owns a machine, and runs it from one hook to the next.
class Machine::Core final : private emu::CharSink, private emu::Outside {
public:
    // Each has the callback of its kind.
    struct Listener {
        emu::Watchpoint range;
        std::function<void(u64)> onCode;
        std::function<void(const MemoryAccess&)> onMemory;
        std::function<bool(const Exception&)> onException;
    };

    Core(Isa isa, u64 ramBytes, Engine engine);
    Core(const std::vector<std::string>& flags, std::function<void(u8)> onSerial);

    // Throws Error within an instruction.
    emu::Machine& machine();
    // Machines that were made alike have the same.
    const std::string& description() const { return description_; }
    // Throws Error if it cannot have snapshots.
    api::PageKeeper& pages();
    void reset() {
        machine();
        control_->reset();
    }
    void forgetPosition() { lastHooked_.reset(); }

    Stop run(std::optional<u64> destination, u64 mostSteps);
    void stop();
    Hook add(Listener listener);
    void remove(Hook hook);
    void addDevice(u64 address, u64 bytes, std::function<u64(u64, unsigned)> onRead,
                   std::function<void(u64, unsigned, u64)> onWrite);

private:
    class Device;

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

    void listenForExceptions();
    void callWithinInstruction(const std::function<void()>& callback);
    void arm();
    // Those that are there when it is called, and are not removed meanwhile.
    void forEachListener(const std::function<void(Hook, const Listener&)>& visit);
    void callCodeHooks();
    void callMemoryHooks(std::span<const emu::WatchHit> hits);
    std::optional<Stop> callExceptionHooks();
    std::optional<Stop> stopFor(const emu::RunStop& stop);

    std::string description_;
    std::function<void(u8)> onSerial_;
    std::list<std::unique_ptr<emu::BusTarget>> devices_;
    std::optional<frontend::Session> session_;
    std::unique_ptr<emu::Machine> bare_;
    emu::Machine* machine_ = nullptr;
    std::optional<emu::RunControl> control_;
    std::optional<api::PageKeeper> pages_;
    bool hasHandlers_ = true;  // The guest deals with its own exceptions.

    std::map<Hook, std::shared_ptr<const Listener>> listeners_;
    u64 hookCount_ = 0;
    std::vector<Hook> watchers_;      // Of each watchpoint.
    std::optional<u64> destination_;  // It keeps its breakpoint, since moving one costs much.
    bool isArmed_ = true;
    bool goesByStep_ = false;
    std::optional<std::pair<u64, u64>> lastHooked_;  // The step and the pc.

    bool isRunning_ = false;
    bool isWithinInstruction_ = false;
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
