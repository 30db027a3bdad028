#pragma once

#include <memory>

#include "emu/base/execution_stats.h"
#include "emu/code/engine_options.h"
#include "emu/code/probes.h"
#include "emu/processor/cpu.h"

namespace glassbox::emu {

class CodeStore;
class MappingCache;
class Runner;
struct SharedMemory;

// Runs a machine's CPUs, which are all of one model. It owns a Runner for each, and what they share: the
// caches of memory, the code store and the probes.
class Executor {
public:
    enum class Outcome : u8 {
        StepsDone,
        Deadline,  // A timer is due, which the caller fires, or another CPU may want the turn.
        Idle,
        Breakpoint,     // Or a watchpoint.
        Stopped,        // By requestStop().
        ExceptionLoop,  // The same exception would come for ever.
        OpDone,         // In the middle of an instruction; see Probes::setStepsByOp().
    };

    Executor(Bus& bus, const EngineOptions& options);
    ~Executor();

    // Takes at most `maxSteps` steps. How a run is cut into calls makes no difference to the guest.
    Outcome run(Cpu& cpu, u64 maxSteps);
    // The same on the interpreter alone. It counts the branches, which the upper tiers form their regions by.
    Outcome rehearse(Cpu& cpu, u64 maxSteps);
    // From a device or a helper: ends run() after the current instruction.
    void requestStop();
    // Forgets all translated code and address translations, which no guest can tell.
    void dropCaches();
    // The machine's state has been replaced. Translated code stays, since RAM tells of its own changes.
    void forgetPosition();
    // Makes the next store to each of these frames tell the RAM. See Ram::trackWrites().
    void revokeWrites(std::span<const PageFrame> frames);

    const ExecutionStats& stats() const { return stats_; }
    Probes& probes() { return probes_; }
    const Probes& probes() const { return probes_; }
    CodeStore& code() { return *code_; }

private:
    Runner& runnerOf(Cpu& cpu);

    ExecutionStats stats_;
    Watchpoints watchpoints_;
    Probes probes_;
    std::unique_ptr<MappingCache> mappings_;
    std::unique_ptr<CodeStore> code_;
    std::unique_ptr<SharedMemory> memory_;
    std::array<std::unique_ptr<Runner>, Cpu::kMostInAMachine>
        runners_;  // Each is made when its CPU first runs.
    Runner* running_ = nullptr;
};

}  // namespace glassbox::emu
