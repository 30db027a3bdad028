#include <fmt/core.h>

#include "devices/acpi/aml.h"
#include "devices/boards/pc/acpi_tables.h"
#include "devices/chipset/acpi_registers.h"
#include "devices/chipset/isa_bridge.h"
#include "devices/floppy/fdc.h"
#include "devices/pci/pci_host.h"
#include "devices/ps2/i8042.h"
#include "devices/timers/hpet.h"
#include "devices/vga/aperture.h"

namespace glassbox::devices::pc {

namespace {

using namespace aml;

constexpr std::array<std::string_view, 8> kRoutes{"PRQA", "PRQB", "PRQC", "PRQD",
                                                  "PRQE", "PRQF", "PRQG", "PRQH"};
constexpr unsigned kRoutesInRegion = 4;
constexpr std::string_view kUsesApic = "PICM";

std::string linkName(unsigned pirq) { return fmt::format("LNK{}", kRoutes[pirq].back()); }
std::string regionName(unsigned pirq) { return fmt::format("PIR{}", kRoutes[pirq].back()); }

Bytes fixedDevice(std::string_view segment, std::string_view id, const Terms& descriptors) {
    return device(segment, {name("_HID", eisaId(id)), name("_CRS", resources(descriptors))});
}

Bytes isaBridge(const AcpiFacts& facts) {
    Terms body{
        name("_ADR", integer(facts.chipset.bridgeSlot << 16)),
        fixedDevice("RTC", "PNP0B00", {ports(kRtcPort, 2), isaIrq(kRtcIrq)}),
        fixedDevice(
            "KBD", "PNP0303",
            {ports(kKeyboardPort, 1), ports(kKeyboardPort + I8042::kCommandOffset, 1), isaIrq(kKeyboardIrq)}),
        fixedDevice("MOU", "PNP0F13", {isaIrq(kMouseIrq)}),
    };
    body.insert(body.end(), facts.isaDevices.begin(), facts.isaDevices.end());
    if (facts.hasFloppy) {
        body.push_back(fixedDevice(
            "FDC0", "PNP0700",
            {ports(kFloppyPort + Fdc::kDigitalOutput, 4), ports(kFloppyPort + Fdc::kDigitalInput, 1),
             isaIrq(kFloppyIrq), isaDma(Fdc::kDmaChannel)}));
    }
    for (unsigned pirq = 0; pirq < facts.chipset.pirqCount; pirq += kRoutesInRegion) {
        body.push_back(pciConfigRegion(regionName(pirq), IsaBridge::routeOffset(pirq), kRoutesInRegion));
    }
    return device("ISA", body);
}

Bytes interruptLink(unsigned pirq) {
    constexpr u32 kPresent = 0x9, kEnabled = 0x2, kIrqBits = 0x0f;
    const Bytes route = path(kRoutes[pirq]);
    const Bytes isDisabled = bitAnd(route, IsaBridge::kRouteDisabled);
    return device(
        linkName(pirq),
        {
            name("_HID", eisaId("PNP0C0F")),
            name("_UID", integer(pirq)),
            name("_PRS", resources({levelInterrupts(AcpiFacts::kPciIrqs)})),
            method("_STA", 0,
                   {ifThen(isDisabled, returns(integer(kPresent))), returns(integer(kPresent | kEnabled))}),
            method("_DIS", 0, {store(bitOr(route, IsaBridge::kRouteDisabled), route)}),
            method(
                "_CRS", 0,
                {store(resources({levelInterrupts(std::array<u8, 1>{})}), local0()),
                 store(bitAnd(route, kIrqBits), index(local0(), kFirstInterruptOffset)), returns(local0())}),
            method("_SRS", 1, {store(derefOf(index(argument(0), kFirstInterruptOffset)), route)}),
        });
}

// Through the links, or straight to the I/O APIC's pins.
Bytes routingTable(const Chipset& chipset, bool isDirect) {
    Terms entries;
    for (unsigned slot = 0; slot < IsaBridge::kSlotCount; ++slot) {
        for (unsigned pin = 0; pin < IsaBridge::kPinCount; ++pin) {
            const unsigned pirq = chipset.pirqOf(slot, pin);
            entries.push_back(package({integer(slot << 16 | 0xffff), integer(pin),
                                       isDirect ? integer(0) : path(linkName(pirq)),
                                       integer(isDirect ? IsaBridge::kIrqCount + pirq : 0)}));
        }
    }
    return package(entries);
}

Bytes rootResources(const AcpiFacts& facts) {
    Terms windows{
        window(Space::Buses, 0, 0xff),
        ports(kPciPort, PciHost::kPortCount),
        window(Space::Ports, 0, kPciPort - 1),
        window(Space::Ports, kPciPort + PciHost::kPortCount, 0xffff),
        window(Space::Memory, vga::Aperture::kBase, vga::Aperture::kBase + vga::Aperture::kBytes - 1),
    };
    u32 first = facts.lowRamBytes;
    if (facts.chipset.isExpress) {
        windows.push_back(window(Space::Memory, first, facts.places.configBase - 1));
        first = facts.places.configBase + facts.places.configBytes;
    }
    windows.push_back(window(Space::Memory, first, kIoApicBase - 1));
    return resources(windows);
}

Bytes pciRoot(const AcpiFacts& facts) {
    const Chipset& chipset = facts.chipset;
    Terms body{name("_HID", eisaId(chipset.isExpress ? "PNP0A08" : "PNP0A03")), name("_UID", integer(0)),
               name("_CRS", rootResources(facts)), isaBridge(facts)};
    for (unsigned pirq = 0; pirq < chipset.pirqCount; ++pirq) {
        if (pirq % kRoutesInRegion == 0) {
            body.push_back(
                byteFields("ISA." + regionName(pirq), std::span{kRoutes}.subspan(pirq, kRoutesInRegion)));
        }
        body.push_back(interruptLink(pirq));
    }
    body.push_back(name(chipset.isExpress ? "PRTL" : "_PRT", routingTable(chipset, false)));
    if (chipset.isExpress) {
        body.push_back(name("_CID", eisaId("PNP0A03")));
        body.push_back(name("PRTA", routingTable(chipset, true)));
        body.push_back(
            method("_PRT", 0, {ifThen(path(kUsesApic), returns(path("PRTA"))), returns(path("PRTL"))}));
    }
    return device("PCI0", body);
}

}  // namespace

Bytes describeDevices(const AcpiFacts& facts) {
    const Bytes off = integer(AcpiRegisters::kSoftOff);
    Bytes body = name("_S5", package({off, off, integer(0), integer(0)}));
    Terms devices{pciRoot(facts)};
    if (facts.hasHpet) {
        devices.push_back(fixedDevice("HPET", "PNP0103", {fixedMemory(kHpetBase, Hpet::kBytes)}));
    }
    for (unsigned cpu = 0; cpu < facts.cpuCount; ++cpu) {
        devices.push_back(processor(cpu < 10 ? fmt::format("CPU{}", cpu) : fmt::format("CP{}", cpu), cpu));
    }
    if (facts.chipset.isExpress) {
        body.add(name(kUsesApic, integer(0))).add(method("_PIC", 1, {store(argument(0), path(kUsesApic))}));
        devices.push_back(
            fixedDevice("ECAM", "PNP0C02", {fixedMemory(facts.places.configBase, facts.places.configBytes)}));
    }
    return body.add(scope("_SB", devices));
}

}  // namespace glassbox::devices::pc
