#include "devices/models/workshop.h"
#include "devices/paravirtual/debug_ports.h"
#include "devices/paravirtual/test_devices.h"
#include "emu/base/input_error.h"

namespace glassbox::devices {

namespace {

using Socket = DeviceModel::Socket;
using Type = DeviceProperty::Type;

void checkPorts(u32 first, u32 count) {
    constexpr u32 kPortCount = 0x1'0000;
    if (first >= kPortCount || count == 0 || count > kPortCount - first) {
        throw emu::InputError("its ports must lie from 0 to 0xffff");
    }
}

constexpr std::array kExitProperties{
    DeviceProperty{.name = "iobase", .type = Type::Number, .meaning = "its first port", .usual = 0x501},
    DeviceProperty{.name = "iosize", .type = Type::Number, .meaning = "how many ports it has", .usual = 2},
};

void checkExit(const DeviceConfig& config) {
    checkPorts(config.get<u32>("iobase"), config.get<u32>("iosize"));
}

constexpr std::array kConsoleProperties{
    DeviceProperty{
        .name = "iobase", .type = Type::Number, .meaning = "its port", .usual = DebugConsole::kUsualPort},
    DeviceProperty{"chardev", Type::Chardev, "the id of a -chardev", true},
};

void checkConsole(const DeviceConfig& config) { checkPorts(config.get<u32>("iobase"), 1); }

void makePciTestDevice(Workshop& shop) {
    auto& memory = shop.make<PciTestBar>("-memory");
    auto& ports = shop.make<PciTestBar>("-ports");
    shop.plug(shop.make<PciTestDevice>("", shop.supplies().bus, memory, ports));
}

}  // namespace

constinit const DeviceModel kIsaDebugExit{
    .name = "isa-debug-exit",
    .description = "a port that ends the run",
    .socket = Socket::Board,
    .properties = kExitProperties,
    .check = checkExit,
    .family = "pc",
    .isSingle = true,
};
constinit const DeviceModel kIsaDebugConsole{
    .name = "isa-debugcon",
    .description = "a port for output",
    .socket = Socket::Stream,
    .properties = kConsoleProperties,
    .check = checkConsole,
    .family = "pc",
    .isSingle = true,
};
constinit const DeviceModel kPcTestDevice{
    .name = "pc-testdev",
    .description = "ports, memory and interrupt lines for test programs",
    .socket = Socket::Board,
    .family = "pc",
    .isSingle = true,
};
constinit const DeviceModel kPciTestDevice{
    .name = "pci-testdev",
    .description = "a PCI function that counts writes",
    .make = makePciTestDevice,
    .isSingle = true,
    .stateName = "pci-testdev",
};
constinit const DeviceModel kRamfb{
    .name = "ramfb",
    .description = "a screen in the guest's RAM",
    .socket = Socket::Board,
    .isSingle = true,
};

}  // namespace glassbox::devices
