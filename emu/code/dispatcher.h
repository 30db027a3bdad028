#pragma once

#include <unordered_map>

#include "emu/code/jit_tier.h"
#include "emu/executor.h"
#include "emu/memory/guest_memory.h"
#include "ir/interpreter/program_writer.h"

namespace glassbox::emu {

// The loop between regions: counts steps, delivers exceptions, finds code and picks the engine that runs it.
class Executor::Dispatcher {
public:
    Dispatcher(Bus& bus, const EngineOptions& options);

    Outcome run(Cpu& cpu, u64 maxSteps);
    void requestStop();
    void setBreakpoints(std::vector<u64> physical);
    const std::vector<u64>& breakpoints() const { return breakpoints_; }
    void dropCaches();
    const ExecutionStats& stats() const { return stats_; }

private:
    std::optional<Outcome> reasonToReturn(u64 lastStep);
    void enterMode();
    std::optional<Outcome> runInMode();
    std::optional<Outcome> deliverException();

    CodePage* findPage();
    CodePage* fetchPage();
    BasicBlock& findBlock(CodePage& page, u16 offset);
    std::optional<ir::Stop> runCode(CodePage& page, u16 offset);
    u32 compile(CodePage& page, BasicBlock& block);
    struct Interpreted {
        ir::Stop stop;
        BasicBlock** successor = nullptr;  // If it went on directly, within its page.
    };
    Interpreted interpret(BasicBlock& block);
    ir::Stop interpretFrom(CodePage& page, BasicBlock& first);
    ir::Stop replay();
    ir::Stop refreshTail();
    void noteGrowth();
    void recycle();

    Bus& bus_;
    EngineOptions options_;
    ExecutionStats stats_;
    Tlb tlb_;
    CodeCache code_;
    GuestMemory memory_;
    ir::ProgramWriter programWriter_;
    std::optional<JitTier> jit_;  // Made when the first CPU runs.
    ir::Region scratch_;

    Cpu* cpu_ = nullptr;
    u32 mode_ = 0;
    std::unordered_map<u32, u32> modeIds_;
    bool isFull_ = false;
    bool stopRequested_ = false;
    std::vector<u64> breakpoints_;
    std::optional<u64> reportedBreakpoint_;  // Its virtual address, until the CPU moves on.
    std::optional<u64> stepOfSelfException_;
};

}  // namespace glassbox::emu
