// Runs the BIOS images of roms-test/x86, which hold the checks, on the PC board.

#include "tests/rom_run.h"

namespace glassbox::test {
namespace {

using Ending = emu::Machine::Ending;

RomRun runRom(const std::string& rom, const std::string& cpu, emu::Engine engine, u32 compileAfter = 0,
              u32 revision = devices::BoardConfig::kLatestRevision) {
    return {"pc", engine,
            [&](emu::CharSink& output) {
                return devices::BoardConfig{.cpu = cpu,
                                            .ramBytes = 4 << 20,
                                            .bios = ROM_FOLDER + rom + ".bin",
                                            .devices = {devices::DeviceConfig{devices::kIsaDebugExit}
                                                            .set("iobase", 0xf4U)
                                                            .set("iosize", 1U)},
                                            .revision = revision,
                                            .hasVga = false,
                                            .debugConsole = &output};
            },
            compileAfter};
}

TEST_CASE("each x86 ROM passes, and leaves the same machine on every engine") {
    const std::string rom = GENERATE("real", "segments", "gates", "tasks", "paging", "caches", "long",
                                     "events", "patches", "far_calls", "order", "x87_errors", "halves",
                                     "watched_loops", "virtual_flags", "keys", "smm", "qemu32", "qemu64");
    INFO(rom);
    checkPassesOnEveryEngine(
        [&](emu::Engine engine) { return runRom(rom, rom.starts_with("qemu") ? rom : "max", engine); });
}

TEST_CASE("a model whose vendor is AMD follows AMD's manual") {
    const std::string cpu = GENERATE("Opteron_G1", "max,vendor=AuthenticAMD");
    INFO(cpu);
    checkPassesOnEveryEngine([&](emu::Engine engine) { return runRom("amd", cpu, engine); });
}

TEST_CASE("a hypervisor runs its guest under SVM") {
    const std::string cpu = GENERATE("EPYC", "max,+svm");
    INFO(cpu);
    checkPassesOnEveryEngine([&](emu::Engine engine) { return runRom("svm", cpu, engine); });
}

TEST_CASE("a CPU without long mode saves its state for SMM in the narrow map") {
    checkPassesOnEveryEngine([&](emu::Engine engine) { return runRom("smm", "pentium3", engine); });
}

TEST_CASE("the CPU of a board of revision 2 keeps the mistakes that its recordings hold") {
    checkPassesOnEveryEngine([&](emu::Engine engine) { return runRom("errata", "qemu64", engine, 0, 2); });
}

TEST_CASE("code that is patched while it is being compiled runs as patched") {
    const std::string rom = GENERATE("caches", "patches");
    INFO(rom);
    checkPassesOnEveryEngine([&](emu::Engine engine) { return runRom(rom, "max", engine, 1); });
}

TEST_ON_EVERY_ENGINE(
    "code whose immediates and displacements are patched again and again keeps its translation") {
    const RomRun run = runRom("patches", "max", engine);
    CHECK(run.output == "passed\n");
    CHECK(run.codeInvalidations < 200);  // Of over 11,000 patches.
}

TEST_CASE("far transfers and segment loads that keep the mode stay in generated code") {
    REQUIRE(emu::hostSupportsJit());
    const RomRun run = runRom("far_calls", "max", emu::Engine::Jit);
    CHECK(run.output == "passed\n");
    CHECK(run.leaves < 20);  // Of 15,000.
}

TEST_CASE("a loop stays in generated code while breakpoints are enabled") {
    REQUIRE(emu::hostSupportsJit());
    const RomRun run = runRom("watched_loops", "max", emu::Engine::Jit);
    CHECK(run.output == "passed\n");
    CHECK(run.entries < 10'000);  // For 160,000 steps. One loop has an address whose low half matches.
}

TEST_ON_EVERY_ENGINE("a ROM reports the fault that it did not expect") {
    const RomRun run = runRom("long", "max,-pdpe1gb", engine);
    CHECK_THAT(run.output, Catch::StartsWith("unexpected vector, error code, IP: 0000000e 00000009"));
}

TEST_ON_EVERY_ENGINE("a fault in delivering a double fault shuts the CPU down") {
    const RomRun run = runRom("triple_fault", "max", engine);
    CHECK(run.output == "falling");
    CHECK(run.ending == Ending::Crash);
}

}  // namespace
}  // namespace glassbox::test
