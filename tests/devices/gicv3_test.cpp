#include <catch2/catch.hpp>

#include "devices/gic/affinity_routing.h"
#include "devices/gic/system_registers.h"
#include "tests/devices/bench.h"

// Offsets, encodings and behaviour are from Arm IHI 0069.
namespace glassbox::test {
namespace {

using namespace devices;

constexpr auto icc = GicSystemRegisters::offsetOf;
constexpr u32 PMR = icc(6, 0), IAR0 = icc(8, 0), BPR0 = icc(8, 3), AP1R0 = icc(9, 0), DIR = icc(11, 1);
constexpr u32 RPR = icc(11, 3), SGI1R = icc(11, 5), SGI0R = icc(11, 7), IAR1 = icc(12, 0), EOIR1 = icc(12, 1);
constexpr u32 BPR1 = icc(12, 3), CTLR = icc(12, 4), IGRPEN0 = icc(12, 6), IGRPEN1 = icc(12, 7);
constexpr u32 IGROUPR = 0x80, ISENABLER = 0x100, ICENABLER = 0x180, ISPENDR = 0x200, ISACTIVER = 0x300;
constexpr u32 IPRIORITYR = 0x400, IROUTER = 0x6000, kSgiFrame = 0x1'0000, kSpurious = 1023;

// Its SGIs and PPIs are enabled, and in group 1.
struct Pe {
    Probe irq, fiq;
    GicRedistributor redistributor;
    GicSystemRegisters interface;

    Pe(Gic& gic, unsigned cpu) : redistributor(gic, cpu), interface(gic, cpu, irq.line(), fiq.line()) {}
    void start() {
        redistributor.reset();
        interface.reset();
        redistributor.write(kSgiFrame + IGROUPR, 4, ~0U);
        redistributor.write(kSgiFrame + ISENABLER, 4, ~0U);
        write(PMR, 0xff);
        write(IGRPEN0, 1);
        write(IGRPEN1, 1);
    }
    u64 read(u32 offset) { return interface.read(offset, 8); }
    void write(u32 offset, u64 value) { interface.write(offset, 8, value); }
};

struct Gicv3 {
    Gic gic{3, Gic::Version::V3};
    GicAffinityDistributor distributor{gic};
    std::array<Pe, 3> pes{Pe{gic, 0}, Pe{gic, 1}, Pe{gic, 2}};

    Gicv3() {
        gic.reset();
        distributor.reset();
        distributor.write(0, 4, 0b11);
        distributor.write(IGROUPR + 4, 4, ~0U);
        distributor.write(ISENABLER + 4, 4, ~0U);
        std::ranges::for_each(pes, &Pe::start);
    }
    unsigned irqs() const {
        return (pes[0].irq.level ? 1 : 0) | (pes[1].irq.level ? 2 : 0) | (pes[2].irq.level ? 4 : 0);
    }
};

TEST_CASE_METHOD(Gicv3, "a GICv3 says what it is, and which redistributor is whose") {
    CHECK(distributor.read(0, 4) == 0x53);  // DS and ARE.
    CHECK((distributor.read(0xffe8, 4) & 0xf0) == 0x30);
    CHECK(pes[1].redistributor.read(8, 8) == 0x1'0000'0100);
    CHECK(pes[2].redistributor.read(8, 8) == 0x2'0000'0210);  // The last.
    CHECK(pes[0].redistributor.read(0x14, 4) == 0b110);
    pes[0].redistributor.write(0x14, 4, 0);
    CHECK(pes[0].redistributor.read(0x14, 4) == 0);
    distributor.write(ISPENDR, 4, ~0U);  // SGIs and PPIs are the redistributors'.
    CHECK(distributor.read(ISPENDR, 4) == 0);
    CHECK(irqs() == 0);
}

TEST_CASE_METHOD(Gicv3, "an SPI goes to the CPU whose affinity it names") {
    gic.line(40).set(true);
    CHECK(irqs() == 0b001);
    distributor.write(IROUTER + 8 * 40, 8, 0x102);
    CHECK(irqs() == 0);
    distributor.write(IROUTER + 8 * 40, 8, 2);
    CHECK(distributor.read(IROUTER + 8 * 40, 8) == 2);
    CHECK(irqs() == 0b100);
    CHECK(pes[2].read(IAR0) == kSpurious);
    CHECK(pes[2].read(IAR1) == 40);
    CHECK(irqs() == 0);
    pes[2].write(EOIR1, 40);
    CHECK(irqs() == 0b100);  // The line is still high.
}

TEST_CASE_METHOD(Gicv3, "a GICv3's SGI goes to a list of CPUs, or to all others") {
    const auto [request, receivers] = GENERATE(
        table<u64, unsigned>({{0b011, 0b011}, {u64{1} << 40, 0b101}, {0x1'0007, 0}, {0x1'0000'0007, 0}}));
    pes[1].write(SGI0R, 5 << 24 | request);
    CHECK(irqs() == 0);
    pes[1].write(SGI1R, 5 << 24 | request);
    CHECK(irqs() == receivers);
    CHECK(pes[0].read(IAR1) == (receivers != 0 ? 5 : kSpurious));
    pes[2].redistributor.write(kSgiFrame + ICENABLER, 4, 1 << 5);
    CHECK((irqs() & 0b101) == 0);
}

TEST_CASE_METHOD(Gicv3, "group 0 is a FIQ, and while it is disabled it holds nothing back") {
    distributor.write(IGROUPR + 4, 4, ~1U);
    distributor.write(IPRIORITYR + 32, 2, 0x2010);
    distributor.write(ISPENDR + 4, 4, 0b11);
    CHECK((pes[0].fiq.level && !pes[0].irq.level));
    CHECK(pes[0].read(IAR1) == kSpurious);
    pes[0].write(IGRPEN0, 0);
    CHECK((!pes[0].fiq.level && pes[0].irq.level));
    CHECK(pes[0].read(IAR1) == 33);
    CHECK(pes[0].read(RPR) == 0x20);
    CHECK(pes[0].read(AP1R0) == 1 << 16);
}

TEST_CASE_METHOD(Gicv3, "ICC_CTLR splits deactivation from the priority drop, and shares the binary point") {
    Pe& pe = pes[0];
    pe.write(CTLR, 0b11);
    pe.write(BPR0, 3);
    pe.write(BPR1, 7);
    CHECK(pe.read(BPR1) == 4);
    distributor.write(ISPENDR + 4, 4, 1);
    pe.write(EOIR1, pe.read(IAR1));
    CHECK(pe.read(RPR) == 0xff);
    CHECK(distributor.read(ISACTIVER + 4, 4) == 1);
    pe.write(DIR, 32);
    CHECK(distributor.read(ISACTIVER + 4, 4) == 0);
}

}  // namespace
}  // namespace glassbox::test
