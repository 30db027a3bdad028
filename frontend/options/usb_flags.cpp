#include "frontend/options/usb_flags.h"

#include <fmt/core.h>

namespace glassbox::frontend {

std::string usbDeviceFor(std::string_view name) {
    if (name != "keyboard" && name != "mouse" && name != "tablet") {
        throw emu::InputError("expected keyboard, mouse or tablet; for a disk, use -device usb-storage");
    }
    return fmt::format("usb-{}", name == "keyboard" ? "kbd" : name);
}

void addBoardsUsb(const devices::Board& board, DeviceList& devices) {
    if (board.name == "pc") {
        devices.addBuiltIn("piix3-usb-uhci,addr=1.2");
    } else if (board.name == "q35") {
        devices.addBuiltIn("ich9-usb-ehci1,addr=1d.7");
        for (unsigned index = 0; index < 3; ++index) {
            devices.addBuiltIn(fmt::format("ich9-usb-uhci{},addr=1d.{},masterbus=usb-bus.0,firstport={}",
                                           index + 1, index, 2 * index));
        }
    }
}

}  // namespace glassbox::frontend
