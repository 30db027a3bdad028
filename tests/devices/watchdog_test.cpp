// Offsets and times are those of the data sheet of Intel's 6300ESB.

#include "devices/watchdog/i6300esb.h"
#include "tests/devices/pc_bench.h"

namespace glassbox::test {

namespace {

constexpr u64 kStatus = 8, kReload = 0xc, kConfiguration = 0x60, kLock = 0x68;

// Each stage takes about a second.
struct WatchdogBench : BusBench {
    WatchdogBench() {
        watchdog.reset();
        function.reset();
        unlockAndWrite(0, 1016);
        unlockAndWrite(4, 1016);
    }
    void unlockAndWrite(u64 offset, u32 value) {
        writeBytes(watchdog, kReload, {0x80, 0x86});
        watchdog.write(offset, 4, value);
    }

    unsigned alarms = 0;
    devices::EsbWatchdog watchdog{clock, [this] { ++alarms; }};
    devices::EsbFunction function{bus, watchdog};
};

}  // namespace

TEST_CASE_METHOD(WatchdogBench, "a watchdog raises the alarm after its second stage, and remembers it") {
    function.write(kLock, 1, 2);
    wait(1s);
    CHECK((watchdog.read(kStatus, 4) == 1 && alarms == 0));
    unlockAndWrite(kReload, 0x100);
    wait(1s);
    watchdog.write(kReload, 2, 0x100);  // It is locked again.
    CHECK(alarms == 0);
    wait(1s);
    CHECK(alarms == 1);
    watchdog.reset();
    CHECK(watchdog.read(kReload, 2) == 0x200);
    unlockAndWrite(kReload, 0x200);
    CHECK(watchdog.read(kReload, 2) == 0);
}

TEST_CASE_METHOD(WatchdogBench, "a watchdog can be stopped unless it is locked, and silenced anyway") {
    const auto [lock, configuration, expected] =
        GENERATE(table<u32, u32, u32>({{2, 0, 0}, {3, 0, 1}, {3, 0x20, 0}}));
    function.write(kLock, 1, lock);
    function.write(kLock, 1, 0);
    function.write(kConfiguration, 2, configuration);
    wait(1s);
    wait(1s);
    CHECK(alarms == expected);
}

}  // namespace glassbox::test
