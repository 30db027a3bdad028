#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "emu/code/debug_hooks.h"
#include "emu/memory/watchpoints.h"
#include "emu/processor/cpu.h"

namespace glassbox::ir {
class Stepper;
}

namespace glassbox::emu {

// What a debugger, a trace or the library has asked of the engines: where to stop, and what to tell.
class Probes final : public DebugHooks {
public:
    // Pages are marked as they are looked up, so a change of the probes must make them be looked up again.
    struct Caches {
        std::function<void()> dropMappings;
        std::function<void()> dropAll;
    };
    using LiftListener = std::function<void(u64 address, const ir::Region& block)>;
    using CompileListener = std::function<void(u64 address, std::span<const u8> hostCode)>;

    Probes(Watchpoints& watchpoints, Caches caches);
    ~Probes() override;

    // A run returns before the instruction at any of these virtual addresses. The next run goes on through
    // it.
    void setBreakpoints(std::vector<u64> addresses);
    const std::vector<u64>& breakpoints() const { return breakpoints_; }
    // It also returns before any instruction with one of these encodings.
    void setStoppingEncodings(std::vector<std::vector<u8>> encodings);
    // Lets the CPU's next instruction begin, even if it has a breakpoint.
    void passBreakpoint(const Cpu& cpu) { passed_[cpu.index()] = {cpu.steps(), cpu.pc()}; }

    void setWatchpoints(std::vector<Watchpoint> watchpoints);
    // A run goes on only once they have been taken.
    std::vector<WatchHit> takeWatchHits() { return watchpoints_.takeHits(); }

    // While this is set, a run takes at most one IR op. Afterwards it first finishes the instruction.
    void setStepsByOp(bool byOp) { stepsByOp_ = byOp; }
    bool stepsByOp() const override { return stepsByOp_; }
    bool isWithinInstruction() const override { return stepper_ != nullptr; }
    // Null between instructions.
    const ir::Stepper* stepper() const { return stepper_.get(); }

    // Removes the breakpoints and watchpoints, and goes by whole instructions again.
    void disarm();
    // The machine's state has been replaced.
    void forgetPosition();

    void onLift(LiftListener listener) { liftListener_ = std::move(listener); }
    void onCompile(CompileListener listener) { compileListener_ = std::move(listener); }

private:
    struct Position {
        u64 steps;
        u64 pc;
        bool operator==(const Position&) const = default;
    };

    void markPage(CodePage& page, u64 address, CodeCache& cache) override;
    bool stopsAt(const Cpu& cpu, const CodePage& page) override;
    void beginInstruction(const Cpu& cpu, const CodePage& page, u16 offset) override;
    std::optional<ir::Stop> continueInstruction(ir::Context& context) override;
    void noteLifted(u64 address, const ir::Region& block) override;
    void noteCompiled(u64 address, std::span<const u8> hostCode) override;

    Watchpoints& watchpoints_;
    Caches caches_;
    std::vector<u64> breakpoints_;
    std::vector<std::vector<u8>> stoppingEncodings_;
    // For each CPU, where nothing stops it.
    std::array<std::optional<Position>, Cpu::kMostInAMachine> passed_;
    bool stepsByOp_ = false;
    std::unique_ptr<ir::Stepper> stepper_;
    LiftListener liftListener_;
    CompileListener compileListener_;
};

}  // namespace glassbox::emu
