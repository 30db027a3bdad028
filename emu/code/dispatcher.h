#pragma once

#include <unordered_map>

#include "emu/code/breakpoints.h"
#include "emu/code/executor.h"
#include "emu/code/jit_tier.h"
#include "emu/memory/guest_memory.h"
#include "ir/interpreter/stepper.h"

namespace glassbox::emu {

// The loop between regions: counts steps, delivers exceptions, finds code and picks the engine that runs it.
class Executor::Dispatcher {
public:
    Dispatcher(Bus& bus, const EngineOptions& options);

    Outcome run(Cpu& cpu, u64 maxSteps);
    void requestStop();

    void dropCaches();
    void forgetPosition();

private:
    friend class Executor;

    static constexpr i64 kReserve = ir::Jit::kMaxStepsBetweenChecks;

    struct KnownMode {
        u32 whole = 0;  // With its tag.
        u32 id = 0;     // No mode has 0.
        CodeMode code;
    };

    std::optional<Outcome> reasonToReturn(u64 lastStep);
    void enterMode();
    KnownMode learnMode(u32 wholeMode);
    bool hasStoppedInPassingMode() const;
    [[gnu::always_inline]] inline std::optional<Outcome> runInMode();
    [[gnu::always_inline]] inline ir::Stop runGenerated(u32 code, i64 reserve);
    std::optional<Outcome> startStepping();
    std::optional<Outcome> stepOps();
    std::optional<Outcome> conclude(ir::Stop stop);
    std::optional<Outcome> deliverException();

    // These are in dispatcher_code.cpp.
    bool isCold(const BasicBlock& block) const;
    const ir::TlbTable::CodeEntry* entryInTlb(u64 address) const;
    CodePage* pageInTlb(u64 address) const;
    u32 readyGate();
    std::optional<ir::Stop> interpretQuickly();
    CodePage* takeOverTlbEntry();
    CodePage* findPage();
    CodePage& pageInMode(PageFrame frame);
    ir::TlbTable::CodeEntry entryFor(const CodePage& page) const;
    CodePage* fetchPage();
    BasicBlock& findBlock(CodePage& page, u16 offset);
    bool stopsAtBreakpoint(const CodePage& page);
    std::optional<ir::Stop> runCode(CodePage& page, u16 offset);
    void noteSample();
    void compile(CodePage& page, BasicBlock& block);
    ir::Stop interpret(BasicBlock& block);
    ir::Stop interpretFrom(BasicBlock& first);
    ir::Stop replay();
    void refreshTail();
    void noteGrowth();
    void recycle();

    Bus& bus_;
    EngineOptions options_;
    ExecutionStats stats_;
    Tlb tlb_;
    CodeCache code_;
    GuestMemory memory_;
    ir::ProgramWriter programWriter_;
    CompileListener compileListener_;
    std::optional<JitTier> jit_;  // Made when the first CPU runs.
    ir::Region scratch_;

    Cpu* cpu_ = nullptr;
    CodeMode mode_;
    std::unordered_map<u32, u32> modeIds_;
    static constexpr unsigned kRecentModesLog2 = 6;
    std::array<KnownMode, 1 << kRecentModesLog2> recentModes_;  // By a hash.
    bool isFull_ = false;
    i64 stepsToProfile_ = 0;  // The interpreter takes these although they have been compiled.
    bool stopRequested_ = false;
    std::optional<std::pair<unsigned, u64>> stepOfSelfException_;  // With its CPU.

    Breakpoints breakpoints_;
    // For each CPU, the step and the address that no breakpoint stops.
    std::array<std::optional<std::pair<u64, u64>>, Cpu::kMostInAMachine> passed_;
    bool stepsByOp_ = false;
    std::unique_ptr<ir::Stepper> stepper_;
    std::function<void(u64, const ir::Region&)> liftListener_;
    std::array<BranchHistory, Cpu::kMostInAMachine> branches_;
};

// Generated code leaves with calls that never return, so the host mispredicts the return of each function
// that it was entered through. Inlining leaves few of them.
ir::Stop Executor::Dispatcher::runGenerated(u32 code, i64 reserve) {
    ir::Context& context = cpu_->context();
    const u64 from = cpu_->pc();
    const i64 countdown = context.stepCountdown();
    const ir::Stop stop = jit_->run(context, code, reserve);
    if (countdown != context.stepCountdown()) {
        branches_[cpu_->index()].note(from, cpu_->pc(), countdown - context.stepCountdown());
    }
    if (countdown - context.stepCountdown() >= jit_->stepsPerSample() && stop == ir::Stop::Jumped) {
        noteSample();
    }
    return stop == ir::Stop::Jumped && hasStoppedInPassingMode() ? ir::Stop::Left : stop;
}

}  // namespace glassbox::emu
