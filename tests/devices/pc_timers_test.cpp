#include "devices/chipset/acpi_registers.h"
#include "devices/timers/cmos_rtc.h"
#include "devices/timers/hpet.h"
#include "devices/timers/pit.h"
#include "tests/devices/pc_bench.h"

namespace glassbox::test {

namespace {

using namespace devices;

// The output during each clock after the one in which the count is written.
std::string waveform(u8 mode, u8 count) {
    PitCounter counter;
    counter.program(0x10 | mode << 1, 0);
    counter.setGate(mode != 1 && mode != 5, 0);
    counter.write(count, 0);
    counter.setGate(true, 0);
    std::string levels;
    for (u64 tick = 1; tick <= 10; ++tick) {
        levels += counter.output(tick) ? '1' : '0';
        if (counter.output(tick) != counter.output(tick + 1)) {
            CHECK(counter.nextEdge(tick) == tick + 1);
        }
    }
    return levels;
}

TEST_CASE("an 8254's outputs are those of its data sheet's figures") {
    CHECK(waveform(0, 4) == "0000111111");
    CHECK(waveform(1, 3) == "0001111111");
    CHECK(waveform(2, 3) == "1101101101");
    CHECK(waveform(3, 4) == "1100110011");
    CHECK(waveform(3, 5) == "1110011100");
    CHECK(waveform(4, 3) == "1110111111");
    CHECK(waveform(5, 3) == "1110111111");
}

TEST_CASE("an 8254 interrupts 100 times a second for a count of 11932") {
    Bench bench;
    int edges = 0;
    bool level = true;
    Pit pit(bench.clock,
            emu::IrqLine{[&](bool raised) { edges += !std::exchange(level, raised) && raised ? 1 : 0; }});
    pit.reset();
    pit.write(3, 1, 0x34);
    writeBytes(pit, 0, {11932 & 0xff, 11932 >> 8});
    bench.wait(1001ms);
    CHECK(edges == 100);
}

TEST_CASE("an 8254 latches its count and status, and port 61h gates counter 2") {
    Bench bench;
    Pit pit(bench.clock, {});
    pit.reset();
    pit.write(3, 1, 0xb1);  // Mode 0, BCD
    writeBytes(pit, 2, {0x00, 0x20});
    bench.wait(1s);
    CHECK(readBytes(pit, 2, 2) == Bytes{0x00, 0x20});
    pit.write(Pit::kPort61Offset, 1, 1);
    bench.wait(1ms);  // 1193 clocks
    pit.write(3, 1, 0xc8);
    CHECK_FALSE(bitSet(pit.read(Pit::kPort61Offset, 1), 5));
    bench.wait(1ms);
    CHECK(readBytes(pit, 2, 3) == Bytes{0x31, 0x07, 0x08});
    CHECK(bitSet(pit.read(Pit::kPort61Offset, 1), 5));
}

TEST_CASE("reading the HPET does not shorten a CPU's turn, but on boards of revision 2") {
    emu::Clock clock;
    const Hpet hpet{clock, {}};
    CHECK(hpet.costOf(0xf0, false).mayPoll);
    clock.acceptSteering();
    CHECK(!hpet.costOf(0xf0, false).mayPoll);
}

struct RtcBench : Bench {
    CmosRtc rtc{clock, inputs, irq.line()};

    explicit RtcBench(u64 date = 0) {
        inputs.pushNumber(emu::channel::kDate, date);
        rtc.reset();
    }
    void set(u8 cell, u8 value) { rtc.write(0, 2, value << 8 | cell); }
    Bytes get(std::initializer_list<u8> cells) {
        Bytes values;
        for (const u8 cell : cells) {
            rtc.write(0, 1, cell);
            values.le(1, rtc.read(1, 1));
        }
        return values;
    }
};

TEST_CASE("the RTC warns of an update, and carries into a leap day and a century") {
    RtcBench leap(1'709'164'799);  // Wednesday 2024-02-28 23:59:59
    leap.wait(999'900us);
    CHECK(leap.get({0x0a, 0, 2, 4}) == Bytes{0xa6, 0x59, 0x59, 0x23});
    leap.wait(100us);
    CHECK(leap.get({0x0a, 0, 2, 4, 6, 7, 8, 9}) == Bytes{0x26, 0, 0, 0, 5, 0x29, 2, 0x24});

    RtcBench century(946'684'799);
    century.wait(1s);
    CHECK(century.get({7, 8, 9, 0x32}) == Bytes{1, 1, 0, 0x20});
}

TEST_CASE("the RTC takes a shift either way, and one that is driven stands still") {
    RtcBench bench(1'709'164'799);  // Wednesday 2024-02-28 23:59:59
    const auto shift = [&](std::chrono::seconds span, bool isDriven) {
        bench.inputs.pushNumbers(emu::channel::kDateShift, std::array<u64, 2>{u64(span.count()), isDriven});
        return bench.get({0, 2, 4, 6, 7, 8, 9});
    };
    CHECK(shift(367 * 24h + 2s, false) == Bytes{1, 0, 0, 1, 2, 3, 0x25});  // Sunday 2025-03-02
    CHECK(shift(-48h - 2s, true) == Bytes{0x59, 0x59, 0x23, 5, 0x27, 2, 0x25});
    bench.wait(3s);
    CHECK(shift(1s, false) == Bytes{0, 0, 0, 6, 0x28, 2, 0x25});
    bench.wait(1s);
    CHECK(bench.get({0}) == Bytes{1});
}

TEST_CASE("the RTC counts in binary and in twelve hours, and rings its alarm") {
    RtcBench bench;
    bench.set(0x0a, 0x20);
    bench.set(0x0b, 0x24);
    for (const auto& [cell, value] : {std::pair{0, 59}, {2, 59}, {4, 11}, {1, 0}, {3, 0xff}, {5, 0x8c}}) {
        bench.set(cell, value);
    }
    bench.wait(1s);
    CHECK(bench.irq.level);
    CHECK(bench.get({4, 0x0c, 0x0c}) == Bytes{0x8c, 0xb0, 0});
    CHECK_FALSE(bench.irq.level);
}

TEST_CASE("the RTC's periodic flag rises at 1024 Hz, with an interrupt only if it is enabled") {
    RtcBench bench;
    bench.wait(976us);
    CHECK(bench.get({0x0c}) == Bytes{0});
    bench.wait(1us);
    CHECK(bench.get({0x0c}) == Bytes{0x40});
    bench.set(0x0b, 0x42);
    CHECK_FALSE(bench.irq.level);
    bench.wait(977us);
    CHECK(bench.irq.level);
}

TEST_CASE("an HPET's periodic timer replaces the 8254 under legacy routing") {
    Bench bench;
    Hpet hpet(bench.clock, {bench.irq.line()});
    CHECK(hpet.read(4, 4) == 10'000'000);  // Femtoseconds
    hpet.pitInput().set(true);
    CHECK(bench.irq.level);
    hpet.write(0x100, 4, 0x14c);
    hpet.write(0x108, 4, 500);
    hpet.write(0x108, 4, 100);
    hpet.write(0x10, 4, 3);
    bench.wait(4990ns);
    CHECK_FALSE(bench.irq.level);
    bench.wait(10ns);
    CHECK(bench.irq.level);
    CHECK(hpet.read(0x108, 8) == 600);
    hpet.write(0x10, 4, 0);
    bench.wait(1s);
    CHECK(hpet.read(0xf0, 8) == 500);
}

TEST_CASE("an HPET's level-triggered timer holds its route until its status is cleared") {
    Bench bench;
    Hpet::Wiring wiring;
    wiring.routes[4] = bench.irq.line();
    Hpet hpet(bench.clock, wiring);
    hpet.write(0xf0, 8, 0xffff'fff0);
    hpet.write(0x140, 4, 20 << 9 | 0x106);  // 32 bits wide, so it matches after the counter wraps.
    hpet.write(0x148, 4, 0x10);
    hpet.write(0x10, 4, 1);
    bench.wait(320ns);
    CHECK(bench.irq.level);
    CHECK(hpet.read(0x20, 4) == 4);
    hpet.write(0x20, 4, 4);
    CHECK_FALSE(bench.irq.level);
}

TEST_CASE("the ACPI block counts, raises the SCI when its top bit changes, and powers off") {
    Bench bench;
    bool isOff = false;
    AcpiRegisters acpi(bench.clock, bench.irq.line(), [&] { isOff = true; });
    acpi.reset();
    acpi.write(AcpiRegisters::kApmOffset, 1, AcpiRegisters::kEnableCommand);
    acpi.write(2, 2, 1);
    bench.wait(2s);
    CHECK(acpi.read(8, 4) == 2 * 3'579'545);
    CHECK_FALSE(bench.irq.level);
    bench.wait(344ms);
    CHECK(bench.irq.level);
    acpi.write(0, 2, 1);
    CHECK_FALSE(bench.irq.level);
    acpi.write(4, 2, 0x2400);
    CHECK_FALSE(isOff);
    acpi.write(4, 2, 0x2000);
    CHECK(isOff);
}

}  // namespace

}  // namespace glassbox::test
