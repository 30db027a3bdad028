#pragma once

#include <unordered_map>

#include "emu/code/breakpoints.h"
#include "emu/code/jit_tier.h"
#include "emu/executor.h"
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

    std::optional<Outcome> reasonToReturn(u64 lastStep);
    void enterMode();
    bool hasStoppedInPassingMode() const;
    std::optional<Outcome> runInMode();
    std::optional<Outcome> startStepping();
    std::optional<Outcome> stepOps();
    std::optional<Outcome> conclude(ir::Stop stop);
    std::optional<Outcome> deliverException();

    // These are in dispatcher_code.cpp.
    bool isCold(const BasicBlock& block) const;
    const ir::TlbTable::CodeEntry* entryInTlb(u64 address) const;
    CodePage* pageInTlb(u64 address) const;
    std::optional<ir::Stop> runQuickly();
    CodePage* findPage();
    CodePage& pageInMode(PageFrame frame);
    ir::TlbTable::CodeEntry entryFor(const CodePage& page) const;
    CodePage* fetchPage();
    BasicBlock& findBlock(CodePage& page, u16 offset);
    bool stopsAtBreakpoint(const CodePage& page);
    std::optional<ir::Stop> runCode(CodePage& page, u16 offset);
    ir::Stop runGenerated(u32 code, i64 reserve);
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
    u32 wholeMode_ = 0;  // With its tag.
    CodeMode mode_;
    u32 modeId_ = 0;
    std::unordered_map<u32, u32> modeIds_;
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

}  // namespace glassbox::emu
