#include "frontend/cli/device_flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "emu/host/file.h"
#include "frontend/cli/flags.h"

namespace glassbox::cli {

using emu::InputError, emu::quote;
using Role = DeviceModel::Role;

namespace {

devices::PortRange parsePorts(const PropertyList& list, u32 usualFirst, u32 usualCount) {
    constexpr u32 kPortCount = 0x1'0000;
    const u32 first = list.number("iobase").value_or(usualFirst),
              count = list.number("iosize").value_or(usualCount);
    if (first >= kPortCount || count == 0 || count > kPortCount - first) {
        throw InputError("its ports must lie from 0 to 0xffff");
    }
    return {first, count};
}

}  // namespace

void DeviceList::printDevices(const devices::Board* board, std::string_view name) {
    if (name.empty()) {
        return printDeviceModels(board);
    }
    const std::vector<std::string> keys =
        splitAtSpaces(findDeviceModel(std::string(name)).properties + " id");
    fmt::print("{} options:\n  {}\n", name, fmt::join(keys, "\n  "));
}

void DeviceList::addDevice(std::string_view properties) {
    const PropertyList list{properties, "driver"};
    const DeviceModel model = findDeviceModel(list.text("driver").value_or(""));
    list.allowOnly(model.properties + " id driver");
    const auto identity = [](const DeviceModel& other) {
        return std::pair{other.role == Role::Mmio ? Role::Pci : other.role, other.config.kind};
    };
    if (model.isSingle && std::ranges::any_of(devices_, [&](const DeviceRequest& other) {
            return identity(other.model) == identity(model);
        })) {
        throw InputError("there can be only one");
    }
    devices_.push_back({std::string(properties), model, list});
}

void DeviceList::addBuiltIn(std::string_view properties) {
    addDevice(properties);
    std::rotate(devices_.begin() + builtInCount_++, devices_.end() - 1, devices_.end());
}

void DeviceList::setGlobal(std::string_view assignment) {
    const Property property = parseProperties(assignment, "").front();
    if (property.text() != assignment) {
        throw InputError("expected DEVICE.PROPERTY=VALUE");
    }
    if (property.key == "virtio-mmio.force-legacy") {
        backends_.setLegacyMmio(property.isOn());
    } else if (property.text() != "kvm-pit.lost_tick_policy=discard") {  // True of our timer anyway.
        property.refuse();
    }
}

void DeviceList::configureSemihosting(std::string_view properties) {
    hasSemihosting_ = true;
    for (const Property& property : parseProperties(properties, "enable")) {
        if (property.key == "enable") {
            hasSemihosting_ = property.isOn();
        } else if (property.key == "userspace") {
            servesUserSpace_ = property.isOn();
        } else if (property.key == "chardev") {
            semihostingChardev_ = property.value;
        } else if (property.key == "arg") {
            semihostingArguments_.push_back(property.value);
        } else if (property.text() != "target=native" && property.text() != "target=auto") {
            property.refuse();
        }
    }
}

void DeviceList::finish(RunOptions& options, DriveList& drives) const {
    devices::BoardConfig& config = options.config;
    for (const DeviceRequest& device : devices_) {
        if (!device.model.suits(*options.board)) {
            throw InputError(fmt::format("the {} machine does not take -device {}", options.board->name,
                                         device.model.name));
        }
        try {
            wire(device, options, drives);
        } catch (const InputError& cause) {
            throw InputError(fmt::format("-device {}: {}", quote(device.text), cause.what()));
        }
    }
    if (config.virtioSerial && !config.has(devices::DeviceConfig::Kind::Console)) {
        throw InputError("-device virtconsole needs -device virtio-serial-device or virtio-serial-pci");
    }
    drives.finish(*options.board, config, options.usesSnapshots);
    finishSemihosting(options);
}

void DeviceList::wire(const DeviceRequest& device, RunOptions& options, DriveList& drives) const {
    devices::BoardConfig& config = options.config;
    const PropertyList& list = device.properties;
    switch (device.model.role) {
        case Role::Pci:
        case Role::Mmio: return backends_.plug(device, drives, config);
        case Role::IdeDisk:
        case Role::IdeCdrom: return Backends::plugIde(device, drives);
        case Role::DebugExit: config.debugExit = parsePorts(list, 0x501, 2); break;
        case Role::PcTest: config.hasPcTestDevice = true; break;
        case Role::Ramfb: config.hasRamfb = true; break;
        case Role::ConsolePort: return wireConsolePort(list.text("chardev"), options);
        case Role::DebugConsole:
            config.debugConsolePort = parsePorts(list, config.debugConsolePort, 1).first;
            if (std::exchange(options.debugConsole, chardevs_.findStream(list.required("chardev")))) {
                throw InputError("with -debugcon, there can be only one");
            }
    }
}

void DeviceList::wireConsolePort(const std::optional<std::string>& id, RunOptions& options) const {
    if (id && id == semihostingChardev_ && !chardevs_.find(*id).hasEscapes) {
        throw InputError(fmt::format("the chardev {} has two users", quote(*id)));
    }
    const Chardev target = id ? chardevs_.find(*id) : Chardev{};
    options.config.virtioSerial = devices::VirtioSerialConfig{.isTestDevice = target.isTestDevice};
    options.virtioConsole = target;
}

void DeviceList::finishSemihosting(RunOptions& options) const {
    if (!hasSemihosting_) {
        return;
    }
    devices::BoardConfig& config = options.config;
    std::vector<std::string> words = semihostingArguments_;
    if (words.empty()) {
        words = config.commandLine.empty() ? std::vector{config.kernel}
                                           : std::vector{config.kernel, config.commandLine};
    }
    config.semihosting = devices::SemihostingConfig{servesUserSpace_, fmt::to_string(fmt::join(words, " "))};
    if (semihostingChardev_) {
        options.semihostingConsole = chardevs_.findStream(*semihostingChardev_);
    }
}

}  // namespace glassbox::cli
