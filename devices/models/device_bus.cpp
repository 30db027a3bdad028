#include "devices/models/device_bus.h"

#include <fmt/format.h>

#include "emu/base/input_error.h"

namespace glassbox::devices {

void offerBus(Workshop& shop, std::string_view kind, emu::Device& owner) {
    std::vector<DeviceBus>& buses = shop.buses();
    const auto& id = shop.config().get<std::string>("id");
    const auto isUnnamed = [&](const DeviceBus& other) {
        return other.name.starts_with(fmt::format("{}.", kind));
    };
    std::string name =
        id.empty() ? fmt::format("{}.{}", kind, std::ranges::count_if(buses, isUnnamed)) : id + ".0";
    buses.push_back({std::string(kind), std::move(name), shop.firmwarePath(), &owner});
}

// QEMU leaves the ".0" off the names of some kinds of bus.
DeviceBus findBus(Workshop& shop, std::string_view kind, std::string_view controller,
                  std::string_view property) {
    const auto& wanted = shop.config().get<std::string>(property);
    std::vector<std::string> names;
    const DeviceBus* found = nullptr;
    for (const DeviceBus& bus : shop.buses()) {
        if (bus.kind == kind) {
            names.push_back(bus.name);
            found = wanted.empty() || bus.name == wanted || bus.name == wanted + ".0" ? &bus : found;
        }
    }
    if (names.empty()) {
        throw emu::InputError(fmt::format("it needs a controller, such as -device {}", controller));
    }
    if (found == nullptr) {
        throw emu::InputError(fmt::format("there is no bus {}; expected {}={}", emu::quote(wanted), property,
                                          fmt::join(names, " or ")));
    }
    return *found;
}

}  // namespace glassbox::devices
