#include "devices/boards/pc/acpi_tables.h"

#include <algorithm>
#include "devices/boards/pc/serial_ports.h"

#include "devices/apic/apic.h"
#include "devices/chipset/acpi_registers.h"
#include "devices/timers/cmos_rtc.h"
#include "devices/timers/hpet.h"

namespace glassbox::devices::pc {

namespace {

// ACPI 1.0b, table 5-5.
Bytes fadt(AcpiTableSet::Offset facs, AcpiTableSet::Offset definitions, const AcpiFacts& facts) {
    constexpr u32 kNoSuchCState = 0xfff;
    constexpr u32 kFlags = 0x65;  // WBINVD and C1 work. There is no sleep button, and no wake-up by the RTC.
    constexpr u32 kNoPowerButton = 1 << 4;
    const u32 flags = facts.hasPowerButton ? kFlags : kFlags | kNoPowerButton;
    const u16 port = facts.places.ports;
    Bytes body = Bytes{}.le(4, facs).le(4, definitions).add({1, 0}).le(2, kSciIrq).le(4, kApmPort);
    body.add({AcpiRegisters::kEnableCommand, AcpiRegisters::kDisableCommand, 0, 0});
    body.le(8, port + AcpiRegisters::kEventOffset).le(8, port + AcpiRegisters::kControlOffset).zeros(4);
    body.le(4, port + AcpiRegisters::kTimerOffset).zeros(8);
    body.add({4, 2, 0, 4, 0, 0, 0, 0});  // The lengths of those blocks.
    return body.le(2, kNoSuchCState).le(2, kNoSuchCState).zeros(8).le(4, CmosRtc::kCenturyCell).le(4, flags);
}

Bytes madt(const AcpiFacts& facts) {
    constexpr u32 kHas8259s = 1, kEnabled = 1, kHighLevel = 0x0d;
    Bytes body = Bytes{}.le(4, Apic::kDefaultBase).le(4, kHas8259s);
    for (unsigned cpu = 0; cpu < facts.cpuCount; ++cpu) {
        body.add({0, 8}).le(1, cpu).le(1, facts.topology.apicIdOf(cpu)).le(4, kEnabled);
    }
    body.add({1, 12, 0, 0}).le(4, kIoApicBase).le(4, 0);
    const auto reroute = [&](u8 irq, u32 pin, u16 flags) {
        body.add({2, 10, 0, irq}).le(4, pin).le(2, flags);
    };
    reroute(0, kTimerPin, 0);
    reroute(kSciIrq, kSciIrq, kHighLevel);
    for (const u8 irq : AcpiFacts::kPciIrqs) {
        reroute(irq, irq, kHighLevel);
    }
    return body.add({4, 6, 0xff, 0, 0, 1});  // LINT1 is every processor's NMI.
}

AcpiTableSet describe(const AcpiFacts& facts) {
    AcpiTableSet tables;
    const AcpiTableSet::Offset facs = tables.addFacs();
    const AcpiTableSet::Offset dsdt = tables.addUnlisted({"DSDT"}, describeDevices(facts));
    tables.add({"FACP"}, fadt(facs, dsdt, facts), {0, 4});
    tables.add({"APIC"}, madt(facts));
    if (facts.hasHpet) {
        tables.add({"HPET"}, Bytes{}.le(4, Hpet::kBlockId).zeros(4).le(8, kHpetBase).zeros(4));
    }
    if (facts.chipset.isExpress) {
        tables.addMcfg(facts.places.configBase, facts.places.configBytes);
    }
    return tables;
}

}  // namespace

AcpiPublisher::AcpiPublisher(FwCfg& fwCfg, const BoardConfig& config, const Chipset& chipset)
    : fwCfg_(fwCfg),
      facts_{chipset,
             chipset.lowRamBytes(config.ramBytes),
             config.cpuCount,
             config.topology,
             describeIsaDevices(config),
             std::ranges::count(config.drives, DriveConfig::Bus::Floppy, &DriveConfig::bus) != 0,
             config.hasHpet,
             config.revision >= 3},
      key_(describe(facts_).publish(fwCfg)) {}

void AcpiPublisher::movePorts(u16 port) {
    AcpiFacts::Places places = facts_.places;
    places.ports = port != 0 ? port : AcpiFacts::Places{}.ports;
    move(places);
}

void AcpiPublisher::moveConfigSpace(u64 base, u64 bytes) {
    AcpiFacts::Places places{facts_.places.ports};
    if (bytes != 0 && base > facts_.lowRamBytes && base + bytes < kIoApicBase) {
        places.configBase = base;
        places.configBytes = bytes;
    }
    move(places);
}

void AcpiPublisher::move(const AcpiFacts::Places& places) {
    if (places != facts_.places) {
        facts_.places = places;
        describe(facts_).republish(fwCfg_, key_);
    }
}

}  // namespace glassbox::devices::pc
