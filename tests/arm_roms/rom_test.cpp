// Runs the programs of roms-test/aarch32, which hold the checks, on the virt board.

#include "tests/rom_run.h"

namespace glassbox::test {
namespace {

TEST_CASE("each AArch32 program passes, and leaves the same machine on every engine") {
    const std::string program = GENERATE("modes", "exceptions", "short_tables", "long_tables");
    const std::string cpu = GENERATE("cortex-a15", "max,aarch64=off");
    INFO(program << " on " << cpu);
    checkPassesOnEveryEngine([&](emu::Engine engine) {
        return RomRun{"virt", engine, [&](emu::CharSink& output) {
                          return devices::BoardConfig{
                              .cpu = cpu,
                              .ramBytes = 32 << 20,
                              .kernel = ROM_FOLDER + program + ".elf",
                              .semihosting = devices::SemihostingConfig{
                                  .console = &output, .output = &output, .errors = &output}};
                      }};
    });
}

}  // namespace
}  // namespace glassbox::test
