#include "devices/models/device_config.h"
#include "emu/base/input_error.h"

namespace glassbox::devices {

namespace {

using Type = DeviceProperty::Type;

constexpr std::array kProperties{
    DeviceProperty{"chardev", Type::Chardev, "the id of a -chardev"},
    DeviceProperty{"index", Type::WideNumber, "0 to 3, for the ports and the IRQ of COM1 to COM4"},
    DeviceProperty{"iobase", Type::WideNumber, "its first port"},
    DeviceProperty{"irq", Type::WideNumber, "its IRQ"},
    DeviceProperty{"msmouse", Type::Switch, "a mouse is on its line, as with -chardev msmouse"},
};

void check(const DeviceConfig& config) {
    const auto exceeds = [&](std::string_view key, u64 most) {
        return config.get<std::optional<u64>>(key) > most;
    };
    if (exceeds("index", 3) || exceeds("iobase", 0xfff8) || exceeds("irq", 15)) {
        throw emu::InputError("index= goes up to 3, iobase= to 0xfff8 and irq= to 15");
    }
}

}  // namespace

constinit const DeviceModel kIsaSerial{
    .name = "isa-serial",
    .description = "a 16550 serial port",
    .socket = DeviceModel::Socket::Board,
    .properties = kProperties,
    .check = check,
    .family = "pc",
};

}  // namespace glassbox::devices
