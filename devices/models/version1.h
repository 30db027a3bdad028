#pragma once

#include "devices/models/device_config.h"

// How files of version 1 describe the devices that the user added.
namespace glassbox::devices {

// An element of their list of devices.
DeviceConfig loadVersion1Device(emu::StateVisitor& v);
// Those that had fields of their own among the board's.
void loadVersion1BoardDevices(emu::StateVisitor& v, std::vector<DeviceConfig>& devices);

}  // namespace glassbox::devices
