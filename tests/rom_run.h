#pragma once

#include <algorithm>

#include "devices/boards/board.h"
#include "emu/machine/digest.h"
#include "tests/cpu/engines.h"
#include "tests/quiet_outside.h"

namespace glassbox::test {

// Runs a guest program that holds its own checks, on a whole board.
class RomRun final : QuietOutside, emu::CharSink {
public:
    // `configure` gets the sink that fills `output`.
    RomRun(std::string_view board, emu::Engine engine,
           const std::function<devices::BoardConfig(emu::CharSink&)>& configure, u32 compileAfter = 0) {
        constexpr u64 kMaxSteps = 1'000'000;
        devices::BoardConfig config = configure(*this);
        config.engine = {.engine = engine, .compileAfter = compileAfter, .verifyIr = true};
        const auto machine =
            std::ranges::find(devices::boards(), board, &devices::Board::name)->build(config, *this);
        machine->inputs().pushNumber(emu::channel::kDate, 0);
        machine->inputs().pushNumber(emu::channel::kEntropy, 0);
        machine->boot();
        ending = machine->run(*this, kMaxSteps);
        const emu::ExecutionStats& stats = machine->executor().stats();
        codeInvalidations = stats.codeInvalidations;
        leaves = stats.exits[static_cast<unsigned>(ir::Stop::Left)];
        entries = stats.generatedEntries;
        CHECK((entries != 0) == (engine == emu::Engine::Jit));
        emu::Digest hash;
        machine->visitState(hash);
        digest = hash.hex();
    }

    emu::Machine::Ending ending;
    std::string output;
    std::string digest;
    u64 codeInvalidations;
    u64 entries, leaves;  // Of generated code.

private:
    void put(u8 byte) override { output += static_cast<char>(byte); }
};

// Each engine must also leave the same machine.
inline void checkPassesOnEveryEngine(const std::function<RomRun(emu::Engine)>& start) {
    std::string digest;
    for (const emu::Engine engine : engines()) {
        INFO(nameOf(engine));
        const RomRun run = start(engine);
        CHECK(run.output == "passed\n");
        CHECK(run.ending == emu::Machine::Ending::Exit);
        CHECK((digest.empty() || run.digest == digest));
        digest = run.digest;
    }
}

}  // namespace glassbox::test
