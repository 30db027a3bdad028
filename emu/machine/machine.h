#pragma once

#include <limits>
#include <memory>
#include <optional>

#include "emu/base/moment.h"
#include "emu/base/random_stream.h"
#include "emu/bus/device.h"
#include "emu/code/executor.h"
#include "emu/io/display.h"
#include "emu/io/outside.h"
#include "emu/machine/dictation.h"
#include "emu/processor/scheduler.h"

namespace glassbox::emu {

class Crew;

// A whole computer. A board fills it with CPUs and devices, and lays out its bus.
class Machine {
public:
    static constexpr u64 kNoStepLimit = std::numeric_limits<u64>::max();

    // The first four are the guest's own doing, and snapshots hold their numbers.
    enum class Ending : u8 {
        PowerOff,
        Exit,   // The guest chose an exitStatus().
        Crash,  // For the crashCause(). Hardware would reset.
        Reset,  // The guest asks for one. To grant it, boot() and run() again.
        StepLimit,
        Halted,  // The step limit is out of reach: the guest idles, and nothing is left that could wake it.
        Quit,
        Breakpoint,
        ExceptionLoop,
        OpDone,    // See Probes::setStepsByOp().
        Replayed,  // A recording is at its end.
        Departed,  // A replay no longer goes as it was recorded.
        Paused,    // A device asks for a person's attention. The machine can go on.
    };
    struct NamedDevice {
        std::string name;
        std::unique_ptr<Device> device;
    };

    Machine(u64 ramBytes, const EngineOptions& options);
    ~Machine();

    Clock& clock() { return clock_; }
    Bus& bus() { return bus_; }
    InputQueue& inputs() { return inputs_; }
    // Null unless the machine accepts steering.
    RandomStream* random() { return random_ ? &*random_ : nullptr; }
    Executor& executor() { return executor_; }
    // The one whose turn it is. Once a run has ended, the one that it ended on.
    Cpu& cpu() { return scheduler_.current(); }
    std::span<const std::unique_ptr<Cpu>> cpus() const { return scheduler_.cpus(); }
    // The one that takes the next step, unless a timer or input comes first.
    Cpu& nextCpu() { return scheduler_.next(); }
    // For debuggers: cpu() is this one until the machine runs again. It changes nobody's turn.
    void focusOn(unsigned cpu) { scheduler_.focusOn(cpu); }
    // Likewise: while one is named, a run ends with StepLimit just before any step of it.
    void awaitTurnOf(const Cpu* cpu) { awaited_ = cpu; }
    u64 steps() const { return scheduler_.steps(); }  // Of all CPUs.
    Moment moment() const;
    // It has stopped between two IR ops of one instruction.
    bool isWithinInstruction() const { return executor_.probes().isWithinInstruction(); }
    u64 stepsAtBoot() const { return stepsAtBoot_; }
    GuestLog& guestLog() { return guestLog_; }
    std::span<const NamedDevice> devices() const { return devices_; }
    // Null if the board has no screen.
    const Display* display() const { return display_; }
    // How the guest has ended, if it has since the last boot.
    std::optional<Ending> fate() const { return fate_; }
    u8 exitStatus() const { return exitStatus_; }
    const std::string& crashCause() const { return crashCause_; }

    // Lets input set the pace, move the date and key the random numbers. It must come first.
    void acceptSteering();
    // See Chaos.
    void setChaos(u64 seed) { scheduler_.setChaos(seed); }
    // Adds a CPU. All are of one model.
    template <typename Model, typename... Arguments>
    Model& makeCpu(Arguments&&... arguments) {
        scheduler_.add(std::make_unique<Model>(std::forward<Arguments>(arguments)...));
        executor_.makeRoomFor(cpus().size());
        return static_cast<Model&>(*cpus().back());
    }
    Device& adopt(std::string name, std::unique_ptr<Device> device);
    template <typename Model, typename... Arguments>
    Model& makeDevice(const std::string& name, Arguments&&... arguments) {
        return static_cast<Model&>(
            adopt(name, std::make_unique<Model>(std::forward<Arguments>(arguments)...)));
    }
    void setDisplay(const Display& display) { display_ = &display; }
    // Says when no timer and no input can wake the idle CPUs.
    void setDeafnessTest(std::function<bool()> isDeaf) { isDeaf_ = std::move(isDeaf); }
    // Told once in a boot, when that has come about.
    void onHaltForGood(std::function<void()> listener) { haltListener_ = std::move(listener); }
    // Told of what a device has to say to the user, such as that its watchdog has run out.
    void onAnnouncement(std::function<void(std::string_view)> listener) { announce_ = std::move(listener); }
    void announce(std::string_view text) const { announce_(text); }
    // What the board does at each boot once the devices are reset: it resets the CPUs and loads the guest.
    void onBoot(std::function<void()> start) { start_ = std::move(start); }
    // For a log: told of each boot but the first, while the old state is there.
    void beforeReset(std::function<void()> listener) { beforeReset_ = std::move(listener); }

    // Power-on, or a reset. Time, the count of steps and RAM carry on. A board that needs the date or entropy
    // expects them in the queue by now.
    void boot();
    // Runs until the machine has taken `stepLimit` steps since power-on, or ends for another reason.
    Ending run(Outside& outside, u64 stepLimit = kNoStepLimit);
    // A short part of run(): a million steps at most, or one wait of an idle guest.
    std::optional<Ending> advance(Outside& outside, u64 stepLimit);
    // Takes one IR op of the next instruction, with nothing from outside. Returns whether any are left.
    bool takeOp();
    // For devices: run() returns after the current instruction.
    void end(Ending ending);
    void exit(u8 status);
    void crash(std::string cause);
    // Ends the run like exit(), but from outside: a snapshot of the machine goes on.
    void dismiss(u8 status);
    // For a device that has done much work in one step: the outside gets its turn after this instruction.
    void endSlice();

    // What a digest covers.
    void visitState(StateVisitor& v);
    // What a snapshot holds beside RAM: the rest of that, input that waits, and how the guest has ended.
    void visitAllButRam(StateVisitor& v);

private:
    void visitParts(StateVisitor& v);
    Executor::Outcome execute(u64 steps);
    void noteOutcome(Executor::Outcome outcome);
    // Returns whether it has ended because all CPUs idle.
    bool runSlice(Outside& outside, u64 stepLimit);
    void runInParallel(Outside& outside, Executor::Outcome outcome);
    // Does all that is due between two steps.
    void settle();
    void idle(Outside& outside, u64 stepLimit);

    Clock clock_;
    Ram ram_;
    Bus bus_{ram_};
    InputQueue inputs_;
    std::optional<RandomStream> random_;
    Timer horizon_{clock_, [this] { sliceEnd_ = 0; }};  // It is set only within a slice.
    Scheduler scheduler_{clock_};
    std::vector<NamedDevice> devices_;
    Dictation dictation_{clock_, ram_, inputs_, scheduler_};
    Executor executor_;
    std::unique_ptr<Crew> crew_;  // Null if the CPUs only take turns.
    std::function<void()> start_, beforeReset_, haltListener_;
    std::function<void(std::string_view)> announce_ = [](std::string_view) {};
    bool hasToldOfHalt_ = false;
    std::function<bool()> isDeaf_ = [] { return false; };
    GuestLog guestLog_;
    const Display* display_ = nullptr;
    std::optional<Ending> ending_;
    std::optional<Ending> fate_;
    Moment begun_;  // Within an instruction that goes op by op.
    const Cpu* awaited_ = nullptr;
    u64 sliceEnd_ = 0;
    u8 exitStatus_ = 0;
    u64 stepsAtBoot_ = 0;
    std::string crashCause_;
};

}  // namespace glassbox::emu
