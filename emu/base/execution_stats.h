#pragma once

#include "ir/meter.h"

namespace glassbox::emu {

struct ExecutionStats {
    u64 interpretedSteps = 0;
    u64 generatedSteps = 0;
    u64 generatedEntries = 0;  // Times that the dispatcher entered generated code.
    u64 replays = 0;           // Instructions that generated code handed to the interpreter.
    u64 exceptions = 0;
    u64 interrupts = 0;
    u64 blocksLifted = 0;
    u64 regionsCompiled = 0;
    u64 regionsReformed = 0;
    u64 regionsLoaded = 0;  // From the cache on disk.
    u64 instructionsCompiled = 0;
    u64 hostCodeBytes = 0;
    u64 compileNanoseconds = 0;
    u64 codeInvalidations = 0;
    u64 cacheRecycles = 0;
    u64 pageWalks = 0;
    u64 deviceAccesses = 0;
    // Of CPUs in parallel; see Crew.
    u64 stepsApart = 0;  // They count as interpreted or generated too.
    u64 nanosecondsApart = 0;
    u64 trips = 0;
    u64 recalls = 0;
    u64 recallsForMemory = 0;
    u64 recallNanoseconds = 0;
    u64 handOvers = 0;  // Of a frame, from one owner to another.
    u64 returnsToTurns = 0;
    std::array<u64, 5> exits{};  // From generated code, by ir::Stop.
    ir::Meter meter;
};

}  // namespace glassbox::emu
