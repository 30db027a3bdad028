#include "devices/chipset/host_bridge.h"
#include "devices/chipset/ich9_lpc.h"
#include "devices/chipset/system_control.h"
#include "devices/paravirtual/fw_cfg.h"
#include "devices/paravirtual/ramfb.h"
#include "devices/paravirtual/test_devices.h"
#include "devices/pci/ecam_host.h"
#include "devices/pci/pci_host.h"
#include "devices/vga/vga.h"
#include "tests/devices/pc_bench.h"

namespace glassbox::test {

namespace {

using namespace devices;

TEST_CASE("a BAR shows its size, and decodes only while the command register lets it") {
    BusBench bench;
    PciHost host;
    vga::PciCard card(bench.bus, 0x10'0000, vga::kMemoryBytes, nullptr, true);
    PciTestBar rom;
    card.addRom(0x1'0000, rom);
    card.reset();
    host.plug(2, 0, card);
    const auto configure = [&](u32 offset, u32 value) {
        host.write(0, 4, 0x8000'1000 | offset);
        host.write(4, 4, value);
        return host.read(4, 4);
    };
    CHECK(configure(0, 0) == 0x1111'1234);
    CHECK(host.read(6, 2) == 0x1111);
    CHECK(configure(0x800, 0) == 0xffff'ffff);  // Slot 3
    CHECK(configure(0x10, ~0U) == 0xff00'0008);
    configure(0x10, 0xe000'0000);
    CHECK_FALSE(bench.bus.ramOffset(0xe000'0000));
    const u64 generation = bench.bus.generation();
    configure(0x04, 2);
    CHECK(bench.bus.ramOffset(0xe000'0123, 4, true) == 0x10'0123);
    CHECK(bench.bus.generation() != generation);
    configure(0x30, 0xfeb0'0001);
    CHECK(bench.bus.deviceAt(0xfeb0'0000, 1).value_or(emu::Bus::DeviceHit{}).target == &rom);
    CHECK_FALSE(bench.bus.deviceAt(0xfeb0'0000, 1, true));
}

TEST_CASE("behind ECAM a function has 4 KiB, and its ports may start at zero") {
    constexpr u64 kSlot1 = 1 << 15;
    BusBench bench;
    EcamHost host(bench.bus);
    PciTestBar memory, ports;
    PciTestDevice device(bench.bus, memory, ports);
    host.reset();
    device.reset();
    host.plug(1, 0, device);
    CHECK(host.read(0x0a, 2) == 0x0600);  // A host bridge.
    CHECK(host.read(kSlot1, 4) == 0x0005'1b36);
    CHECK(host.read(kSlot1 + 0x1000, 4) == 0xffff'ffff);     // Function 1
    CHECK(host.read(kSlot1 + (1 << 20), 4) == 0xffff'ffff);  // Bus 1
    host.write(kSlot1 + 0xfe, 8, ~u64{0});
    host.write(kSlot1 + 4, 2, 1);
    PortWindow window(bench.bus.ports());
    window.write(0, 1, 2);
    CHECK(window.read(1, 1) == 4);  // The width of test 2.
}

TEST_CASE("behind ECAM, pins rotate with the slot, and a shared line falls with the last of them") {
    struct Card final : PciFunction {
        Card(emu::Bus& bus, unsigned pin) : PciFunction(bus, {1, 2, 3}) {
            addInterruptPin(pin);
            reset();
        }
        using PciFunction::setInterrupt;
    };
    BusBench bench;
    std::array<Probe, 4> lines;
    EcamHost host(bench.bus, {lines[0].line(), lines[1].line(), lines[2].line(), lines[3].line()});
    Card first(bench.bus, 1), second(bench.bus, 2);
    host.plug(2, 0, first);
    host.plug(5, 3, second);
    CHECK(host.read(5 << 15 | 3 << 12, 4) == 0x2'0001);
    first.setInterrupt(true);
    second.setInterrupt(true);
    first.setInterrupt(false);
    CHECK((lines[2].level && !lines[0].level && !lines[1].level && !lines[3].level));
    second.setInterrupt(false);
    CHECK(!lines[2].level);
}

TEST_CASE("fw_cfg in memory is big-endian, and a write to etc/ramfb shows RAM on the screen") {
    constexpr u64 kDescriptor = 0x100, kSettings = 0x200, kPixels = 0x1000;
    BusBench bench;
    FwCfg fwCfg(bench.bus, FwCfg::Form::Memory);
    const Ramfb ramfb(bench.bus, fwCfg);
    fwCfg.write(8, 2, 0x1900);
    CHECK(fwCfg.read(0, 8) == 0x1c00'0000'0100'0000);  // One file, of 28 bytes.
    const auto writeItem = [&](u16 key, const Bytes& contents) {
        bench.bus.copyToGuest(kSettings, contents);
        bench.bus.copyToGuest(kDescriptor,
                              Bytes{}.be(2, key).be(2, 0x18).be(4, contents.size()).be(8, kSettings));
        fwCfg.write(16, 8, reversedBytes(kDescriptor, 8));
        return bigEndian(bench.bus.ram().view(kDescriptor, 4), 0, 4);
    };
    const auto settings = [](u64 address, u32 stride) {
        return Bytes{}.be(8, address).text("42RX").be(4, 0).be(4, 1).be(4, 2).be(4, stride);
    };
    bench.bus.copyToGuest(kPixels, Bytes{}.le(8, 0xff11'2233).le(8, 0x44'5566));
    CHECK(writeItem(0x20, settings(kPixels, 8)) == 0);
    CHECK(ramfb.render().pixels == std::vector<u32>{0x11'2233, 0x44'5566});
    CHECK(writeItem(0x20, settings(kPixels, 8).zeros(1)) == 1);
    CHECK(writeItem(0x19, Bytes(1)) == 1);
    CHECK(writeItem(0x20, settings(kPixels, ~0U)) == 0);  // Its second row is not in RAM.
    CHECK(std::ranges::max(ramfb.render().pixels) == 0);
}

TEST_CASE("the PAM sends reads and writes to ROM or to RAM apart") {
    constexpr u64 kRom = 0x10'0000;
    emu::Ram ram(2 << 20);
    emu::Bus bus(ram);
    bus.enableOpenBus();
    bus.place(bus.addWindow(emu::Bus::Layer::Main),
              {.base = 0xf'0000, .bytes = 0x1'0000, .offset = kRom, .takesWrites = false});
    I440fx bridge(bus);
    bridge.reset();
    bridge.write(0x59, 1, 0x20);
    CHECK(bus.ramOffset(0xf'0000) == kRom);
    CHECK(bus.ramOffset(0xf'0000, 1, true) == 0xf'0000);
    bridge.write(0x59, 2, 0x3010);
    CHECK(bus.ramOffset(0xf'0000) == 0xf'0000);
    CHECK_FALSE(bus.ramOffset(0xf'0000, 1, true));
    CHECK(bus.ramOffset(0xc'4000, 1, true) == 0xc'4000);
    CHECK(bus.deviceAt(0xc'3ffc, 4).value().target->read(0, 4) == 0xffff'ffff);
}

TEST_CASE("PIIX steers a shared PCI interrupt onto an ISA line") {
    BusBench bench;
    IsaBridge::Outputs lines;
    lines[11] = bench.irq.line();
    PiixIsa bridge(bench.bus, lines);
    bridge.reset();
    bridge.pciLine(3, 0, 0).set(true);
    bridge.pciLine(2, 0, 1).set(true);
    CHECK_FALSE(bench.irq.level);
    bridge.write(0x62, 1, 11);
    bridge.pciLine(3, 0, 0).set(false);
    CHECK(bench.irq.level);
    bridge.pciLine(2, 5, 1).set(true);
    bridge.pciLine(2, 0, 1).set(false);
    CHECK(bench.irq.level);
    bridge.pciLine(2, 5, 1).set(false);
    CHECK_FALSE(bench.irq.level);
}

TEST_CASE("the ICH9 sends a PIRQ to the I/O APIC as well, and RCBA reroutes its own devices") {
    BusBench bench;
    Probe pin16, pin19;
    IsaBridge::Outputs lines;
    lines[10] = bench.irq.line();
    lines[16] = pin16.line();
    lines[19] = pin19.line();
    u16 acpiPort = 1;
    Ich9Registers own;
    Ich9Lpc lpc(bench.bus, lines, own, [&](u16 port) { acpiPort = port; });
    AcpiRegisters block(bench.clock, lpc.sciLine(), {});
    lpc.connect(block);
    own.reset();
    lpc.reset();
    lpc.write(0x60, 1, 10);
    lpc.pciLine(31, 2, 0).set(true);
    CHECK((bench.irq.level && pin16.level && !pin19.level));
    lpc.write(0xf0, 4, 0xfed1'c001);
    const emu::Bus::DeviceHit d31ir = bench.bus.deviceAt(0xfed1'f140, 2, true).value();
    CHECK(d31ir.target->read(d31ir.offset, 2) == 0x3210);
    d31ir.target->write(d31ir.offset, 2, 0x3213);
    CHECK((!bench.irq.level && !pin16.level && pin19.level));

    lpc.write(0x40, 4, 0x400);
    CHECK(acpiPort == 0);
    lpc.write(0x44, 1, 0x80);
    CHECK(acpiPort == 0x400);
    bench.wait(1s);
    CHECK(bench.bus.ports().read(0x408, 4) == 3'579'545);
}

TEST_CASE("the MCH shows the configuration space where PCIEXBAR says") {
    BusBench bench;
    PciHost host;
    u64 length = 1;
    Mch mch(bench.bus, host.configSpace(), [&](u64, u64 bytes) { length = bytes; });
    host.plug(1, 2, mch);
    mch.reset();
    CHECK_FALSE(bench.bus.deviceAt(0xe000'0000, 4));
    mch.write(0x60, 4, 0xb400'0005);
    CHECK(length == 64 << 20);
    const auto read = [&](u64 address) {
        const emu::Bus::DeviceHit hit = bench.bus.deviceAt(address, 4).value();
        return hit.target->read(hit.offset, 4);
    };
    CHECK(read(0xb400'a000) == 0x29c0'8086);
    CHECK(read(0xb400'a100) == 0xffff'ffff);
    CHECK(read(0xb410'a000) == 0xffff'ffff);  // Bus 1
}

TEST_CASE("ports split wide accesses, and read as all ones where nothing answers") {
    Probe a20;
    int resets = 0;
    SystemControl control(a20.line(), [&] { ++resets; });
    control.reset();
    emu::Ports ports;
    ports.add({0x92, 1, &control, 1, SystemControl::kPort92Offset});
    ports.add({0xcf9, 1, &control, 1, SystemControl::kResetControlOffset});
    CHECK(ports.read(0x90, 4) == 0xff02'ffff);
    ports.write(0x91, 2, 0x00ff);
    CHECK_FALSE(a20.level);
    ports.write(0xcf9, 1, 2);
    CHECK(resets == 0);
    ports.write(0xcf9, 1, 6);
    ports.write(0x92, 1, 3);
    CHECK(resets == 2);
    CHECK(a20.level);
}

TEST_CASE("fw_cfg lists its files, and reads them by port and by DMA") {
    BusBench bench;
    FwCfg fwCfg(bench.bus);
    fwCfg.addFile("opt/a", {1, 2, 3});
    CHECK(readBytes(fwCfg, 1, 5) == Bytes{'Q', 'E', 'M', 'U', 0});
    fwCfg.write(0, 2, 0x19);
    CHECK(readBytes(fwCfg, 1, 14) == Bytes{0, 0, 0, 1, 0, 0, 0, 3, 0, 0x20, 0, 0, 'o', 'p'});

    const auto dma = [&](u32 control, u32 length, u64 address) {
        bench.bus.copyToGuest(0x100, Bytes{}.be(4, control).be(4, length).be(8, address));
        fwCfg.write(8, 4, 0x0001'0000);
        return bigEndian(bench.bytesAt(0x100, 4), 0, 4);
    };
    bench.bus.copyToGuest(0x200, Bytes(5, 9));
    CHECK(dma(0x0020'000c, 1, 0) == 0);
    CHECK(dma(0x02, 4, 0x200) == 0);
    CHECK(bench.bytesAt(0x200, 5) == Bytes{2, 3, 0, 0, 9});
    CHECK(dma(0x02, ~0U, 0x200) == 1);
    CHECK(dma(0x10, 1, 0x200) == 1);
}

}  // namespace

}  // namespace glassbox::test
