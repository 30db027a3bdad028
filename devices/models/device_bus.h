#pragma once

#include "devices/models/workshop.h"

namespace glassbox::devices {

// What a controller offers to models of Socket::Child, which name it with bus=.
struct DeviceBus {
    std::string kind, name;
    std::string firmwarePath;  // Of the controller.
    emu::Device* owner;
};

// A controller keeps its id, since that names its bus.
inline constexpr DeviceProperty kControllerIdProperty{"id", DeviceProperty::Type::Text,
                                                      "a name for it and its bus"};

// For a controller that has been plugged in. As in QEMU, the bus is called ID.0, or else KIND.N.
void offerBus(Workshop& shop, std::string_view kind, emu::Device& owner);
// The bus of that kind that the property names, or else the last. Throws InputError with the cause alone, in
// which `controller` is the model that it suggests.
DeviceBus findBus(Workshop& shop, std::string_view kind, std::string_view controller,
                  std::string_view property = "bus");

}  // namespace glassbox::devices
