#include "frontend/options/device_flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "emu/host/file.h"
#include "frontend/base/flags.h"
#include "frontend/options/boot_flags.h"
#include "frontend/options/port_flags.h"

namespace glassbox::frontend {

namespace {

// It is DEVICE.PROPERTY=VALUE, or driver=DEVICE,property=PROPERTY,value=VALUE.
Property parseGlobal(std::string_view assignment) {
    Property first = parseProperties(assignment, "").front();
    if (first.key == "driver" || first.key == "property" || first.key == "value") {
        const PropertyList list{assignment};
        list.allowOnly("driver property value");
        return {list.required("driver") + "." + list.required("property"), list.required("value")};
    }
    if (first.text() != assignment) {
        throw emu::InputError("expected DEVICE.PROPERTY=VALUE");
    }
    return first;
}

}  // namespace

using emu::InputError, emu::quote;
using Socket = devices::DeviceModel::Socket;

void DeviceList::addDevice(std::string_view properties) {
    const PropertyList list{properties, "driver"};
    const DeviceName name = findDeviceName(list.text("driver").value_or(""));
    std::string keys = "driver";
    for (const devices::DeviceProperty& property : name.properties()) {
        keys += fmt::format(" {}", property.name);
    }
    list.allowOnly(keys);
    const auto isOfSameModel = [&](const DeviceRequest& other) { return other.name.model == name.model; };
    if (name.model->isSingle && std::ranges::any_of(devices_, isOfSameModel)) {
        throw InputError("there can be only one");
    }
    devices_.push_back({std::string(properties), name, list});
}

void DeviceList::addBuiltIn(std::string_view properties) {
    addDevice(properties);
    std::rotate(devices_.begin() + builtInCount_++, devices_.end() - 1, devices_.end());
}

void DeviceList::setGlobal(std::string_view assignment) {
    constexpr std::array<std::string_view, 5> kTrueAnyway{"kvm-pit.lost_tick_policy=discard",
                                                          "ICH9-LPC.disable_s3=1", "ICH9-LPC.disable_s4=1",
                                                          "PIIX4_PM.disable_s3=1", "PIIX4_PM.disable_s4=1"};
    const Property property = parseGlobal(assignment);
    if (property.key == "virtio-mmio.force-legacy") {
        backends_.setLegacyMmio(property.isOn());
    } else if (property.key == "cfi.pflash01.secure") {
        hasSecureFlash_ = property.isOn();
    } else if (std::ranges::count(kTrueAnyway, property.text()) == 0) {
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

void DeviceList::finish(RunRequest& options, DriveList& drives) const {
    options.config.hasSecureFlash = hasSecureFlash_;
    if (hasSecureFlash_ && (options.board->family != "pc" || !options.config.wantsSmm)) {
        throw InputError("-global: secure flash needs a PC with SMM");
    }
    devices::BoardConfig& config = options.config;
    for (const DeviceRequest& device : devices_) {
        if (!device.name.suits(*options.board)) {
            throw InputError(fmt::format("the {} machine does not take -device {}", options.board->name,
                                         device.name.name));
        }
        try {
            wire(device, options, drives);
        } catch (const InputError& cause) {
            throw InputError(fmt::format("-device {}: {}", quote(device.text), cause.what()));
        }
    }
    if (config.virtioSerial && !config.has(devices::kVirtioSerial)) {
        throw InputError(
            "-device virtconsole or virtserialport needs -device virtio-serial-device or virtio-serial-pci");
    }
    drives.finish(*options.board, config, options.usesSnapshots);
    chooseNetworkRoms(options);
    finishSemihosting(options);
}

void DeviceList::wire(const DeviceRequest& device, RunRequest& options, DriveList& drives) const {
    const devices::DeviceModel& model = *device.name.model;
    if (model.socket == Socket::Ide) {
        return Backends::plugIde(device, drives);
    }
    devices::DeviceConfig config = backends_.configure(device, drives, options.config);
    if (config.is(devices::kVirtioConsolePort) || config.is(devices::kVirtioSerialPort)) {
        addVirtioPort(options, config, chardevOf(device));
    } else if (config.is(devices::kIsaSerial)) {
        const Chardev chardev = chardevOf(device);
        addSerialPort(options, chardev.isMouse ? Chardev{} : chardev);
        options.config.devices.push_back(chardev.isMouse ? config.set("msmouse", true) : config);
    } else if (config.is(devices::kIsaDebugConsole)) {
        options.config.debugConsolePort = config.get<u32>("iobase");
        if (std::exchange(options.debugConsole,
                          chardevs_.findStream(device.properties.required("chardev")))) {
            throw InputError("with -debugcon, there can be only one");
        }
    } else {
        options.config.devices.push_back(config);
    }
}

Chardev DeviceList::chardevOf(const DeviceRequest& device) const {
    const std::optional<std::string> id = device.properties.text("chardev");
    if (id && id == semihostingChardev_ && !chardevs_.find(*id).hasEscapes) {
        throw InputError(fmt::format("the chardev {} has two users", quote(*id)));
    }
    return id ? chardevs_.find(*id) : Chardev{};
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

}  // namespace glassbox::frontend
