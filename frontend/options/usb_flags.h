#pragma once

#include "frontend/options/device_flags.h"

namespace glassbox::frontend {

// Takes the value of -usbdevice, and returns the -device that it stands for. Throws InputError with the cause
// alone.
std::string usbDeviceFor(std::string_view name);
// Adds the controllers that -usb gives this board, in their chipset's places. As in QEMU, some have none.
void addBoardsUsb(const devices::Board& board, DeviceList& devices);

}  // namespace glassbox::frontend
