#pragma once

#include <memory>

#include "emu/base/execution_stats.h"
#include "emu/code/branch_history.h"
#include "emu/memory/watchpoint.h"
#include "emu/processor/cpu.h"
#include "ir/passes/pass_set.h"

namespace glassbox::ir {
struct Region;
class Stepper;
}  // namespace glassbox::ir

namespace glassbox::emu {

struct CodePage;

enum class Engine : u8 { Interpreter, Jit };

struct EngineOptions {
    Engine engine = Engine::Jit;
    // Runs of a block in the interpreter before the JIT compiles it, or fewer while a second core is idle.
    // With 0 it compiles at first execution, single steps included, as conformance runs and tests need.
    u32 compileAfter = 30;
    ir::PassSet passes;
    bool verifyIr = false;  // Checks each region after lifting and after each pass; throws std::logic_error.
    std::size_t codeCacheBytes = 448 << 20;  // Host code and kept IR together. A full cache starts afresh.
};

// Whether this host can run the JIT, which needs x86-64-v3.
bool hostSupportsJit();

// Runs a machine's CPUs, which are all of one model. It owns the engines and every cache.
class Executor {
public:
    enum class Outcome : u8 {
        StepsDone,
        Deadline,  // A timer is due, which the caller fires, or another CPU may want the turn.
        Idle,
        Breakpoint,     // Or a watchpoint.
        Stopped,        // By requestStop().
        ExceptionLoop,  // The same exception would come for ever.
        OpDone,         // In the middle of an instruction; see setStepsByOp().
    };

    Executor(Bus& bus, const EngineOptions& options);
    ~Executor();

    // Takes at most `maxSteps` steps. How a run is cut into calls makes no difference to the guest.
    Outcome run(Cpu& cpu, u64 maxSteps);
    // From a device or a helper: ends run() after the current instruction.
    void requestStop();
    // Forgets all translated code and address translations, which no guest can tell.
    void dropCaches();
    // The machine's state has been replaced. Translated code stays, since RAM tells of its own changes.
    void forgetPosition();
    // Makes the next store to each of these frames tell the RAM. See Ram::trackWrites().
    void revokeWrites(std::span<const u32> frames);

    const ExecutionStats& stats() const;
    const EngineOptions& options() const;
    // Told of each piece of generated code, with the guest address of its region.
    using CompileListener = std::function<void(u64 address, std::span<const u8> code)>;
    void onCompile(CompileListener listener);

    // For debuggers. None of it makes a difference to the guest.

    // run() returns before the instruction at this virtual address. The next call goes on through it.
    void addBreakpoint(u64 address);
    void clearBreakpoints() { setBreakpoints({}); }
    void setBreakpoints(std::vector<u64> addresses);
    // It also returns before any instruction with one of these encodings.
    void setStoppingEncodings(std::vector<std::vector<u8>> encodings);
    void setWatchpoints(std::vector<Watchpoint> watchpoints);
    // run() goes on only once they have been taken.
    std::vector<WatchHit> takeWatchHits();
    // Lets the CPU's next instruction begin, even if it has a breakpoint.
    void passBreakpoint(const Cpu& cpu);
    // While this is set, run() takes at most one IR op. Afterwards it first finishes the instruction.
    void setStepsByOp(bool byOp);
    bool stepsByOp() const;
    // Null between instructions.
    const ir::Stepper* stepper() const;
    // Told of each block as it is first lifted, with its virtual address.
    void onLift(std::function<void(u64 address, const ir::Region& block)> listener);
    const BranchHistory& branches(const Cpu& cpu) const;
    // What has been translated from this place in RAM, if anything.
    CodePage* findCodePage(u64 ramOffset, u32 mode) const;

private:
    class Dispatcher;
    std::unique_ptr<Dispatcher> dispatcher_;
};

}  // namespace glassbox::emu
