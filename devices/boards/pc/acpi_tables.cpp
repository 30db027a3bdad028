#include "devices/boards/pc/acpi_tables.h"

#include "devices/acpi/aml.h"
#include "devices/apic/apic.h"
#include "devices/boards/pc/pc.h"
#include "devices/chipset/piix_isa.h"
#include "devices/chipset/piix_power.h"
#include "devices/pci/pci_host.h"
#include "devices/ps2/i8042.h"
#include "devices/serial/uart_16550.h"
#include "devices/timers/cmos_rtc.h"
#include "devices/timers/hpet.h"
#include "devices/vga/aperture.h"

namespace glassbox::devices::pc {

namespace {

using namespace aml;

constexpr std::array<std::string_view, PiixIsa::kPirqCount> kLinks{"LNKA", "LNKB", "LNKC", "LNKD"};
constexpr std::array<std::string_view, PiixIsa::kPirqCount> kRoutes{"PRQA", "PRQB", "PRQC", "PRQD"};
constexpr std::array<u8, 3> kPciIrqs{5, 10, 11};

Bytes fixedDevice(std::string_view segment, std::string_view id, const Terms& descriptors) {
    return device(segment, {name("_HID", eisaId(id)), name("_CRS", resources(descriptors))});
}

Bytes isaBridge() {
    return device(
        "ISA",
        {
            name("_ADR", integer(kPiixSlot << 16)),
            pciConfigRegion("PIRQ", PiixIsa::kFirstRoute, PiixIsa::kPirqCount),
            fixedDevice("RTC", "PNP0B00", {ports(kRtcPort, 2), isaIrq(kRtcIrq)}),
            fixedDevice("KBD", "PNP0303",
                        {ports(kKeyboardPort, 1), ports(kKeyboardPort + I8042::kCommandOffset, 1),
                         isaIrq(kKeyboardIrq)}),
            fixedDevice("MOU", "PNP0F13", {isaIrq(kMouseIrq)}),
            fixedDevice("COM1", "PNP0501", {ports(kSerialPort, Uart16550::kPortCount), isaIrq(kSerialIrq)}),
        });
}

Bytes interruptLink(unsigned pirq) {
    constexpr u32 kPresent = 0x9, kEnabled = 0x2, kIrqBits = 0x0f;
    const Bytes route = path(kRoutes[pirq]);
    const Bytes isDisabled = bitAnd(route, PiixIsa::kRouteDisabled);
    return device(
        kLinks[pirq],
        {
            name("_HID", eisaId("PNP0C0F")),
            name("_UID", integer(pirq)),
            name("_PRS", resources({levelInterrupts(kPciIrqs)})),
            method("_STA", 0,
                   {ifThen(isDisabled, returns(integer(kPresent))), returns(integer(kPresent | kEnabled))}),
            method("_DIS", 0, {store(bitOr(route, PiixIsa::kRouteDisabled), route)}),
            method(
                "_CRS", 0,
                {store(resources({levelInterrupts(std::array<u8, 1>{})}), local0()),
                 store(bitAnd(route, kIrqBits), index(local0(), kFirstInterruptOffset)), returns(local0())}),
            method("_SRS", 1, {store(derefOf(index(arg0(), kFirstInterruptOffset)), route)}),
        });
}

Bytes routingTable() {
    Terms entries;
    for (unsigned slot = 0; slot < 32; ++slot) {
        for (unsigned pin = 0; pin < PiixIsa::kPirqCount; ++pin) {
            entries.push_back(package({integer(slot << 16 | 0xffff), integer(pin),
                                       path(kLinks[PiixIsa::pirqOf(slot, pin)]), integer(0)}));
        }
    }
    return package(entries);
}

Bytes pciRoot(u64 ramBytes) {
    const Terms windows{
        window(Space::Buses, 0, 0xff),
        ports(kPciPort, PciHost::kPortCount),
        window(Space::Ports, 0, kPciPort - 1),
        window(Space::Ports, kPciPort + PciHost::kPortCount, 0xffff),
        window(Space::Memory, vga::Aperture::kBase, vga::Aperture::kBase + vga::Aperture::kBytes - 1),
        window(Space::Memory, lowRamBytes(ramBytes), kIoApicBase - 1),
    };
    Terms body{name("_HID", eisaId("PNP0A03")), name("_UID", integer(0)), name("_CRS", resources(windows)),
               isaBridge(), byteFields("ISA.PIRQ", kRoutes)};
    for (unsigned pirq = 0; pirq < PiixIsa::kPirqCount; ++pirq) {
        body.push_back(interruptLink(pirq));
    }
    body.push_back(name("_PRT", routingTable()));
    return device("PCI0", body);
}

Bytes dsdt(u64 ramBytes) {
    const Bytes off = integer(AcpiRegisters::kSoftOff);
    return scope("_SB",
                 {pciRoot(ramBytes), fixedDevice("HPET", "PNP0103", {fixedMemory(kHpetBase, Hpet::kBytes)}),
                  processor("CPU0", 0)})
        .add(name("_S5", package({off, off, integer(0), integer(0)})));
}

// ACPI 1.0b, table 5-5.
Bytes fadt(AcpiTableSet::Offset facs, AcpiTableSet::Offset definitions) {
    constexpr u32 kNoSuchCState = 0xfff;
    constexpr u32 kFlags = 0x75;  // WBINVD and C1 work. There are no buttons, and no wake-up by the RTC.
    Bytes body = Bytes{}.le(4, facs).le(4, definitions).add({1, 0}).le(2, kSciIrq).le(4, kApmPort);
    body.add({AcpiRegisters::kEnableCommand, AcpiRegisters::kDisableCommand, 0, 0});
    body.le(8, kAcpiPort + AcpiRegisters::kEventOffset)
        .le(8, kAcpiPort + AcpiRegisters::kControlOffset)
        .zeros(4);
    body.le(4, kAcpiPort + AcpiRegisters::kTimerOffset).zeros(8);
    body.add({4, 2, 0, 4, 0, 0, 0, 0});  // The lengths of those blocks.
    return body.le(2, kNoSuchCState).le(2, kNoSuchCState).zeros(8).le(4, CmosRtc::kCenturyCell).le(4, kFlags);
}

Bytes madt() {
    constexpr u32 kHas8259s = 1, kEnabled = 1, kHighLevel = 0x0d;
    Bytes body = Bytes{}.le(4, Apic::kDefaultBase).le(4, kHas8259s);
    body.add({0, 8, 0, Apic::kId}).le(4, kEnabled);
    body.add({1, 12, 0, 0}).le(4, kIoApicBase).le(4, 0);
    const auto reroute = [&](u8 irq, u32 pin, u16 flags) {
        body.add({2, 10, 0, irq}).le(4, pin).le(2, flags);
    };
    reroute(0, kTimerPin, 0);
    reroute(kSciIrq, kSciIrq, kHighLevel);
    for (const u8 irq : kPciIrqs) {
        reroute(irq, irq, kHighLevel);
    }
    return body.add({4, 6, 0xff, 0, 0, 1});  // LINT1 is every processor's NMI.
}

}  // namespace

AcpiTableSet describeInAcpi(u64 ramBytes) {
    AcpiTableSet tables;
    const AcpiTableSet::Offset facs = tables.addFacs();
    tables.add("FACP", fadt(facs, tables.addUnlisted("DSDT", dsdt(ramBytes))), {0, 4});
    tables.add("APIC", madt());
    tables.add("HPET", Bytes{}.le(4, Hpet::kBlockId).zeros(4).le(8, kHpetBase).zeros(4));
    return tables;
}

}  // namespace glassbox::devices::pc
