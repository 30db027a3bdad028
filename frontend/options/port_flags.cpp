#include "frontend/options/port_flags.h"

#include <fmt/core.h>

namespace glassbox::frontend {

using devices::virtio::ConsolePort;
using emu::InputError;

void addSerialPort(RunRequest& request, const Chardev& chardev) {
    request.hasSerial = true;
    if (++request.serialCount > devices::kMostSerialPorts) {
        throw InputError("there are only four serial ports");
    }
    if (request.serialCount == 1) {
        request.serial = chardev;
    } else {
        request.furtherSerials.push_back(chardev);
    }
}

void addVirtioPort(RunOptions& options, const devices::DeviceConfig& port, const Chardev& chardev) {
    std::optional<devices::VirtioSerialConfig>& config = options.config.virtioSerial;
    devices::VirtioSerialConfig& serial =
        config ? *config : config.emplace(devices::VirtioSerialConfig{false});
    std::vector<ConsolePort>& others = serial.furtherPorts;
    const bool isConsole = port.is(devices::kVirtioConsolePort);
    const auto& name = port.get<std::string>("name");
    const auto isTaken = [&](u64 number) {
        return number == 0 ? serial.hasFirstPort
                           : std::ranges::count(others, number, &ConsolePort::number) != 0;
    };
    u64 firstFree = isConsole ? 0 : 1;
    while (isTaken(firstFree)) {
        ++firstFree;
    }
    const u64 number = port.get<std::optional<u64>>("nr").value_or(firstFree);
    if (number > ConsolePort::kMostNumber || isTaken(number) || (number == 0 && !isConsole)) {
        throw InputError(fmt::format("port {} is not to be had; there are 1 to {}, and 0 for a console",
                                     number, ConsolePort::kMostNumber));
    }
    if (!name.empty() &&
        (name == serial.firstName || std::ranges::count(others, name, &ConsolePort::name) != 0)) {
        throw InputError("there is a port with that name already");
    }
    if (chardev.isMouse) {
        throw InputError("the msmouse chardev can serve only isa-serial");
    }
    if (number == 0) {
        serial.hasFirstPort = true;
        serial.isTestDevice = chardev.isTestDevice;
        serial.firstName = name;
        options.virtioConsole = chardev;
    } else if (chardev.isTestDevice) {
        throw InputError("the testdev chardev can serve only the first virtconsole");
    } else {
        others.push_back({static_cast<u32>(number), name, isConsole});
        options.furtherVirtioPorts.push_back(chardev);
    }
}

}  // namespace glassbox::frontend
