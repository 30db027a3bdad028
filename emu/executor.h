#pragma once

#include <memory>

#include "emu/cpu.h"
#include "emu/execution_stats.h"
#include "ir/passes/pass_set.h"

namespace glassbox::emu {

enum class Engine : u8 { Interpreter, Jit };

struct EngineOptions {
    Engine engine = Engine::Jit;
    // Runs of a block in the interpreter before the JIT compiles it. With 0 it compiles at first
    // execution, single steps included, as conformance runs and tests need.
    u32 compileAfter = 30;
    ir::PassSet passes;
    bool verifyIr = false;  // Checks each region after lifting and after each pass; throws std::logic_error.
    std::size_t codeCacheBytes = 192 << 20;  // Host code and kept IR together. A full cache starts afresh.
};

// Whether this host can run the JIT, which needs x86-64-v3.
bool hostSupportsJit();

// Runs a machine's CPUs, which are all of one model. It owns the engines and every cache.
class Executor {
public:
    enum class Outcome : u8 {
        StepsDone,
        Deadline,  // A timer is due: the caller fires it.
        Idle,
        Breakpoint,
        Stopped,        // By requestStop().
        ExceptionLoop,  // An exception's handler faults at its first instruction, and leads back to itself.
    };

    Executor(Bus& bus, const EngineOptions& options);
    ~Executor();

    // Takes at most `maxSteps` steps. How a run is cut into calls makes no difference to the guest.
    Outcome run(Cpu& cpu, u64 maxSteps);
    // From a device or a helper: ends run() after the current instruction.
    void requestStop();
    // run() returns before the instruction at this physical address. The next call goes on through it.
    void addBreakpoint(u64 physical);
    void clearBreakpoints();
    // Forgets all translated code and address translations, which no guest can tell.
    void dropCaches();

    const ExecutionStats& stats() const;

private:
    class Dispatcher;
    std::unique_ptr<Dispatcher> dispatcher_;
};

}  // namespace glassbox::emu
