#include "emu/control/run_control.h"

#include <catch2/catch.hpp>

#include "cpu/arm/arm_cpu.h"
#include "tests/quiet_outside.h"

namespace glassbox::emu {
namespace {

using Cause = RunStop::Cause;
using Ending = Machine::Ending;
using Sequel = RunStop::Sequel;

// A guest that loops for ever, and is ended from outside as a device would do it.
struct Rig {
    explicit Rig(const RunControl::Rules& rules) : control(machine, outside, rules) {
        constexpr std::array<u8, 4> kLoop{0, 0, 0, 0x14};  // b .
        machine.bus().mapRam(0, ir::kPageSize);
        machine.bus().copyToGuest(0, kLoop);
        auto& cpu = machine.makeCpu<arm::ArmCpu>(arm::models()[0], machine.clock(), machine.bus());
        machine.onBoot([this, &cpu] {
            cpu.reset(0);
            ++boots;
        });
        machine.boot();
    }
    RunStop stopAfter(Ending ending) {
        machine.end(ending);
        return control.advance().value();
    }

    test::QuietOutside outside;
    Machine machine{ir::kPageSize, {.engine = Engine::Interpreter}};
    RunControl control;
    unsigned boots = 0;
};

TEST_CASE("the rules say what follows a guest's ending") {
    // As QEMU documents -no-reboot and -no-shutdown.
    const auto [ending, reboots, staysOn, cause, sequel] = GENERATE(table<Ending, bool, bool, Cause, Sequel>({
        {Ending::PowerOff, true, false, Cause::Ended, Sequel::Finish},
        {Ending::PowerOff, true, true, Cause::Ended, Sequel::Hold},
        {Ending::Exit, true, true, Cause::Ended, Sequel::Finish},
        {Ending::Reset, true, true, Cause::Rebooted, Sequel::GoOn},
        {Ending::Reset, false, false, Cause::Ended, Sequel::Finish},
        {Ending::Reset, false, true, Cause::Ended, Sequel::Hold},
        {Ending::Crash, true, false, Cause::Crashed, Sequel::GoOn},
        {Ending::Crash, false, false, Cause::Crashed, Sequel::Finish},
        {Ending::Crash, false, true, Cause::Crashed, Sequel::Hold},
    }));
    Rig rig{{.reboots = reboots, .staysOn = staysOn}};

    const RunStop stop = rig.stopAfter(ending);

    CHECK(stop.cause == cause);
    CHECK(stop.sequel == sequel);
    CHECK(rig.boots == (cause == Cause::Rebooted ? 2 : 1));
}

TEST_CASE("a crash can be looked at before the machine reboots") {
    const bool reboots = GENERATE(true, false);
    Rig rig{{.reboots = reboots}};
    const RunStop crash = rig.stopAfter(Ending::Crash);
    CHECK(rig.boots == 1);

    const std::optional<RunStop> refusal = rig.control.resumeFrom(crash);

    CHECK(refusal.has_value() == !reboots);
    CHECK(rig.boots == (reboots ? 2 : 1));
}

TEST_CASE("only the limit of the whole run ends it") {
    Rig rig{{.stepLimit = 100}};
    CHECK(rig.control.advance(40).value().cause == Cause::Stepped);
    CHECK(rig.machine.steps() == 40);

    const RunStop stop = rig.control.advance(200).value();

    CHECK(rig.machine.steps() == 100);
    CHECK(stop.sequel == Sequel::Finish);
    CHECK(stop.isCutShort);
}

}  // namespace
}  // namespace glassbox::emu
