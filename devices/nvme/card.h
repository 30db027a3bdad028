#pragma once

#include "devices/nvme/controller.h"

namespace glassbox::devices::nvme {

// Chapter 2: the controller's configuration space.
class Card final : public PciFunction {
public:
    Card(emu::Bus& bus, Controller& controller, MsixTable& table)
        : PciFunction(bus, {Controller::kVendorId, Controller::kDeviceId, 0x01'08'02, 2}) {
        addMemoryBar(0, Controller::kBytes, controller);
        addInterruptPin();
        addMsix(4, table);
        addMsi();
        addDmaPort(controller.dma());
        controller.connect(*this);
    }
};

}  // namespace glassbox::devices::nvme
