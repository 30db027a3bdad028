#include "devices/boards/sockets.h"

#include "devices/boards/pci_test_device.h"

namespace glassbox::devices {

void plugDevices(emu::Machine& machine, const BoardConfig& config, Sockets& sockets) {
    if (config.hasPciTestDevice) {
        sockets.plug(makePciTestDevice(machine), std::nullopt);
    }
}

}  // namespace glassbox::devices
