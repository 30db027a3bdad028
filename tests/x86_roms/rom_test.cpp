// Runs the BIOS images of roms-test/x86, which hold the checks, on the PC board.

#include <algorithm>

#include "devices/boards/board.h"
#include "emu/digest.h"
#include "tests/cpu/engines.h"

namespace glassbox::test {
namespace {

using Ending = emu::Machine::Ending;

class RomRun final : emu::Outside, emu::CharSink {
public:
    RomRun(const std::string& rom, const std::string& cpu, emu::Engine engine) {
        constexpr u64 kMaxSteps = 1'000'000;
        const devices::BoardConfig config{
            .cpu = cpu,
            .ramBytes = 4 << 20,
            .engine = {.engine = engine, .compileAfter = 0, .verifyIr = true},
            .bios = ROM_FOLDER + rom + ".bin",
            .hasVga = false,
            .debugConsole = this,
            .debugExit = devices::PortRange{0xf4, 1},
        };
        const auto machine =
            std::ranges::find(devices::boards(), "pc", &devices::Board::name)->build(config, *this);
        machine->inputs().pushNumber(emu::Channel::Date, 0);
        machine->inputs().pushNumber(emu::Channel::Entropy, 0);
        machine->boot();
        ending = machine->run(*this, kMaxSteps);
        CHECK((machine->executor().stats().generatedEntries != 0) == (engine == emu::Engine::Jit));
        emu::Digest hash;
        machine->visitState(hash);
        digest = hash.hex();
    }

    Ending ending;
    std::string output;
    std::string digest;

private:
    void put(u8 byte) override { output += static_cast<char>(byte); }
    void exchange(emu::InputQueue&) override {}
    emu::Nanoseconds idle(const emu::InputQueue&, emu::Nanoseconds, emu::Nanoseconds deadline) override {
        return deadline;
    }
    bool hasInputEnded() const override { return true; }
    bool wantsToQuit() const override { return false; }
};

TEST_CASE("each x86 ROM passes, and leaves the same machine on every engine") {
    const std::string rom = GENERATE("real", "segments", "gates", "tasks", "paging", "caches", "long",
                                     "events", "qemu32", "qemu64");
    std::string digest;
    for (const emu::Engine engine : engines()) {
        INFO(rom << " on the " << nameOf(engine));
        const RomRun run{rom, rom.starts_with("qemu") ? rom : "max", engine};
        CHECK(run.output == "passed\n");
        CHECK(run.ending == Ending::Exit);
        CHECK((digest.empty() || run.digest == digest));
        digest = run.digest;
    }
}

TEST_ON_EVERY_ENGINE("a ROM reports the fault that it did not expect") {
    const RomRun run{"long", "max,-pdpe1gb", engine};
    CHECK_THAT(run.output, Catch::StartsWith("unexpected vector, error code, IP: 0000000e 00000009"));
}

TEST_ON_EVERY_ENGINE("a fault in delivering a double fault shuts the CPU down") {
    const RomRun run{"triple_fault", "max", engine};
    CHECK(run.output == "falling");
    CHECK(run.ending == Ending::Crash);
}

}  // namespace
}  // namespace glassbox::test
