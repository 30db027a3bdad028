#include "emu/bus/dma_port.h"

#include "devices/paravirtual/test_devices.h"
#include "tests/devices/pc_bench.h"

namespace glassbox::test {

namespace {

struct Counter final : emu::Device {
    void write(u64 /*offset*/, unsigned /*bytes*/, u64 /*value*/) override { ++writes; }
    unsigned writes = 0;
};

struct Card final : devices::PciFunction {
    explicit Card(emu::Bus& bus) : PciFunction(bus, {0x1234, 0x5678, 0}), dma(bus, [this] { ++changes; }) {
        addDmaPort(dma);
        addCapability(0x01, 8);
        addCapability(0x05, 10);
        addCapability(0x11, 12);
    }
    unsigned changes = 0;
    emu::DmaPort dma;
};

}  // namespace

TEST_CASE("a transfer goes on from RAM into a device's memory") {
    BusBench bench;
    devices::PcTestMemory memory;
    bench.bus.mapDevice(BusBench::kRamBytes, devices::PcTestMemory::kBytes, memory);
    const emu::DmaPort dma{bench.bus};
    const Bytes sent{1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
    Bytes back(sent.size());

    dma.write(BusBench::kRamBytes - 3, sent);
    dma.read(BusBench::kRamBytes - 3, back);

    CHECK(back == sent);
    CHECK(memory.peek(0, 8) == 0x0a'0908'0706'0504);

    bench.bus.confineDmaToRam();
    dma.read(BusBench::kRamBytes - 3, back);
    CHECK(back == Bytes{1, 2, 3}.text("", 7, 0xff));
}

TEST_CASE("a transfer crosses a gap, and finds the device's memory behind it") {
    constexpr u64 kGap = 0x1'0003, kBase = BusBench::kRamBytes + 0x2'0000;
    BusBench bench;
    devices::PcTestMemory memory;
    bench.bus.mapDevice(kBase, devices::PcTestMemory::kBytes, memory);
    const emu::DmaPort dma{bench.bus};
    Bytes back(kGap + 5);

    dma.write(kBase - kGap, Bytes(kGap).add({1, 2, 3, 4, 5}));
    dma.read(kBase - kGap, back);

    CHECK(memory.peek(0, 8) == 0x05'0403'0201);
    CHECK((back == Bytes(kGap, 0xff).add({1, 2, 3, 4, 5})));
}

TEST_CASE("a transfer cannot reach the registers of a device") {
    BusBench bench;
    Counter registers;
    bench.bus.mapDevice(BusBench::kRamBytes, 16, registers);
    const emu::DmaPort dma{bench.bus};
    Bytes bytes(4);

    dma.write(BusBench::kRamBytes, bytes);
    dma.read(BusBench::kRamBytes, bytes);

    CHECK(registers.writes == 0);
    CHECK(bytes == Bytes(4, 0xff));
}

TEST_CASE("a transfer cannot reach RAM that is for the Secure state alone") {
    constexpr u64 kSecure = u64{1} << 60;
    BusBench bench;
    bench.bus.mapRam(kSecure, ir::kPageSize);
    const emu::DmaPort dma{bench.bus};
    Bytes bytes{1};

    dma.write(kSecure, bytes);
    dma.read(kSecure, bytes);

    CHECK(bench.bus.ram().view(0, 1)[0] == 0);
    CHECK(bytes[0] == 0xff);
}

TEST_CASE("Bus Master Enable drives a function's DMA port") {
    BusBench bench;
    Card card{bench.bus};
    card.reset();
    CHECK_FALSE(card.dma.isEnabled());
    card.changes = 0;

    card.write(0x04, 2, 0x4);
    card.write(0x04, 2, 0x6);

    CHECK(card.dma.isEnabled());
    CHECK(card.changes == 1);
    card.reset();
    CHECK_FALSE(card.dma.isEnabled());
}

// PCI 3.0, 6.7
TEST_CASE("capabilities form a list of aligned entries") {
    BusBench bench;
    Card card{bench.bus};
    card.reset();
    card.write(0x34, 1, 0);

    CHECK(bitSet(card.read(0x06, 2), 4));
    CHECK(card.read(0x34, 1) == 0x40);
    CHECK(card.read(0x40, 2) == 0x48'01);
    CHECK(card.read(0x48, 2) == 0x54'05);
    CHECK(card.read(0x54, 2) == 0x00'11);
}

}  // namespace glassbox::test
