#include <fmt/core.h>

#include "devices/acpi/aml.h"
#include "devices/boards/virt/acpi.h"
#include "devices/pci/ecam_host.h"

namespace glassbox::devices::virt {

namespace {

using namespace aml;

Bytes registersAt(Window window) { return fixedMemory(window.base, window.bytes); }

// DMA is coherent for every device, which _CCA must say on Arm.
Bytes platformDevice(std::string_view segment, std::string_view id, unsigned number,
                     const Terms& descriptors) {
    return device(segment, {name("_HID", string(id)), name("_UID", integer(number)), name("_CCA", integer(1)),
                            name("_CRS", resources(descriptors))});
}

std::string linkName(unsigned line) { return fmt::format("GSI{}", line); }

// A route that cannot be changed. Without a link, it would be taken for active low.
Bytes interruptLink(unsigned line) {
    const Bytes route = resources({ownInterrupt(kFirstPciIrq + line)});
    return device(linkName(line), {name("_HID", eisaId("PNP0C0F")), name("_UID", integer(line)),
                                   name("_PRS", route), name("_CRS", route), method("_SRS", 1, {})});
}

Bytes routingTable() {
    constexpr u32 kAnyFunction = 0xffff;
    Terms routes;
    for (unsigned slot = 0; slot < PciConfigSpace::kSlotCount; ++slot) {
        for (unsigned pin = 1; pin <= EcamHost::kLines; ++pin) {
            routes.push_back(package({integer(slot << 16 | kAnyFunction), integer(pin - 1),
                                      path(linkName(EcamHost::lineOf(slot, pin))), integer(0)}));
        }
    }
    return package(routes);
}

// PCI Firmware 3.0, 4.5.1. The firmware keeps control of nothing, so it grants all that is asked for.
Bytes capabilitiesMethod() {
    constexpr u32 kUnknownUuid = 1 << 2;
    const Bytes forHostBridges =
        buffer(Bytes{}.le(4, 0x33db4d5b).le(2, 0x1ff7).le(2, 0x401c).be(8, 0x9657'7441c03dd766));
    const Bytes status = path("CDW1");
    return method("_OSC", 4,
                  {wordField(argument(3), 0, "CDW1"),
                   ifThen(notEqual(argument(0), forHostBridges), store(bitOr(status, kUnknownUuid), status)),
                   returns(argument(3))});
}

Bytes pciRoot(const BoardConfig& config) {
    const Window configSpace = pciConfigOf(config);
    Terms windows{window(Space::Buses, 0, (configSpace.bytes >> 20) - 1),
                  wideWindow(Space::Memory, kPciMemory.base, kPciMemory.bytes),
                  wideWindow(Space::Ports, 0, kPciPorts.bytes, kPciPorts.base)};
    if (config.hasHighMemory) {
        windows.push_back(wideWindow(Space::Memory, kPciHighMemory.base, kPciHighMemory.bytes));
    }
    const Bytes reservation = device(
        "ECAM", {name("_HID", eisaId("PNP0C02")),
                 name("_CRS", resources({wideWindow(Space::Memory, configSpace.base, configSpace.bytes)}))});
    return device("PCI0", {name("_HID", eisaId("PNP0A08")), name("_CID", eisaId("PNP0A03")),
                           name("_SEG", integer(0)), name("_BBN", integer(0)), name("_UID", integer(0)),
                           name("_CCA", integer(1)), name("_CRS", resources(windows)),
                           name("_PRT", routingTable()), capabilitiesMethod(), reservation});
}

// ACPI 6.5, 4.8.2.2.1.2 and 5.6.5.
Terms powerButton() {
    constexpr u32 kPressed = 0x80;
    return {
        device("PWRB", {name("_HID", string("PNP0C0C")), name("_UID", integer(0))}),
        device("GPO0", {name("_HID", string("ARMH0061")), name("_UID", integer(0)),
                        name("_CRS", resources({registersAt(kGpio), ownInterrupt(kGpioIrq)})),
                        name("_AEI", resources({risingPin("GPO0", kPowerButtonPin)})),
                        method(fmt::format("_E{:02X}", kPowerButtonPin), 0, {notify("PWRB", kPressed)})})};
}

}  // namespace

// The clock and the flash are left out, since UEFI's runtime services own them.
Bytes describeInAml(const BoardConfig& config) {
    Terms devices;
    for (unsigned cpu = 0; cpu < config.cpuCount; ++cpu) {
        devices.push_back(device(fmt::format("C{:03X}", cpu),
                                 {name("_HID", string("ACPI0007")), name("_UID", integer(cpu))}));
    }
    devices.push_back(platformDevice("COM0", "ARMH0011", 0, {registersAt(kUart), ownInterrupt(kUartIrq)}));
    if (hasSecondUart(config) && !config.hasEl3) {
        devices.push_back(
            platformDevice("COM1", "ARMH0011", 1, {registersAt(kSecondUart), ownInterrupt(kSecondUartIrq)}));
    }
    devices.push_back(platformDevice("FWCF", "QEMU0002", 0, {registersAt(kFwCfg)}));
    for (unsigned slot = 0; slot < kVirtioSlots; ++slot) {
        devices.push_back(
            platformDevice(fmt::format("VR{:02}", slot), "LNRO0005", slot,
                           {registersAt(virtioSlot(slot)), ownInterrupt(kFirstVirtioIrq + slot)}));
    }
    for (unsigned line = 0; line < EcamHost::kLines; ++line) {
        devices.push_back(interruptLink(line));
    }
    devices.push_back(pciRoot(config));
    if (hasPowerButton(config)) {
        std::ranges::copy(powerButton(), std::back_inserter(devices));
    }
    return scope("_SB", devices);
}

}  // namespace glassbox::devices::virt
