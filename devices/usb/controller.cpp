#include "devices/usb/controller.h"

#include "devices/usb/ehci.h"
#include "devices/usb/uhci.h"
#include "devices/usb/xhci.h"

namespace glassbox::devices::usb {

Card::Card(emu::Bus& bus, const Chip& chip, Controller& controller, MsixTable* table)
    : PciFunction(bus, {chip.vendor, chip.device, 0x0c'03'00U | static_cast<u8>(chip.interface), 1}) {
    constexpr unsigned kRelease = 0x60, kFrameLength = 0x61, kLegacySupport = 0xc0;
    addInterruptPin(chip.pin);
    addDmaPort(controller.dma());
    controller.connect(*this);
    if (chip.interface == Interface::Uhci) {
        addPortBar(4, Uhci::kPortBytes, controller);
        define(kRelease, 1, 0x10, 0);
        define(kLegacySupport, 2, 0x2000, 0x20bf);
        return;
    }
    addMemoryBar(0, chip.interface == Interface::Ehci ? Ehci::kBytes : Xhci::kBytes, controller);
    define(kRelease, 1, static_cast<u8>(chip.interface), 0);
    define(kFrameLength, 1, 0x20, 0x3f);
    if (chip.hasMsi) {
        addMsi(Xhci::kInterrupterCount);
    }
    if (chip.hasMsi && table != nullptr) {
        // Both together would run into those two bytes, so a vendor's own capability covers them.
        constexpr u8 kVendorSpecific = 9, kCoveringBytes = 12;
        define(addCapability(kVendorSpecific, kCoveringBytes) + 2, 1, kCoveringBytes, 0);
    }
    if (table != nullptr) {
        addMsix(2, *table);
    }
}

}  // namespace glassbox::devices::usb
