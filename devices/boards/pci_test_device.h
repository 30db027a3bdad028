#pragma once

#include "devices/paravirtual/test_devices.h"
#include "emu/machine.h"

namespace glassbox::devices {

// Makes pci-testdev, for the board to plug in.
inline PciFunction& makePciTestDevice(emu::Machine& machine) {
    auto& memory = machine.makeDevice<PciTestBar>("pci-testdev-memory");
    auto& ports = machine.makeDevice<PciTestBar>("pci-testdev-ports");
    return machine.makeDevice<PciTestDevice>("pci-testdev", machine.bus(), memory, ports);
}

}  // namespace glassbox::devices
