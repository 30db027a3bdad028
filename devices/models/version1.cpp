#include "devices/models/version1.h"

#include "emu/base/input_error.h"

namespace glassbox::devices {

namespace {

using Type = DeviceProperty::Type;

// By the number of their kind.
constexpr std::array kModels{&kPciTestDevice, &kVirtioBlock, &kVirtioNetwork,  &kVirtioEntropy,
                             &kVirtioSerial,  &kVirtioShare, &kVirtioKeyboard, &kVirtioMouse,
                             &kVirtioTablet,  &kE1000};

struct PortRange {
    u32 first = 0, count = 0;

    void visitState(emu::StateVisitor& v) { v("first", first)("count", count); }
};

}  // namespace

DeviceConfig loadVersion1Device(emu::StateVisitor& v) {
    u8 kind = 0;
    std::string backend, label;
    emu::MacAddress mac{};
    emu::FolderSpec folder;
    v("kind", kind)("backend", backend)("label", label)("mac", mac)("folder", folder);
    if (kind >= kModels.size()) {
        throw emu::InputError("the machine has a device of an unknown kind");
    }
    DeviceConfig device{*kModels[kind]};
    device.place.visitState(v);
    for (const DeviceProperty& property : device.model().properties) {
        switch (property.type) {
            case Type::Drive:
            case Type::Network: device.set(property.name, backend); break;
            case Type::Text: device.set(property.name, label); break;
            case Type::Mac: device.set(property.name, mac); break;
            case Type::Folder: device.set(property.name, folder); break;
            default: break;
        }
    }
    return device;
}

void loadVersion1BoardDevices(emu::StateVisitor& v, std::vector<DeviceConfig>& devices) {
    bool hasRamfb = false, hasPcTestDevice = false;
    std::optional<PortRange> debugExit;
    v("hasRamfb", hasRamfb)("hasPcTestDevice", hasPcTestDevice)("debugExit", debugExit);
    if (hasRamfb) {
        devices.emplace_back(kRamfb);
    }
    if (hasPcTestDevice) {
        devices.emplace_back(kPcTestDevice);
    }
    if (debugExit) {
        devices.emplace_back(kIsaDebugExit)
            .set("iobase", debugExit->first)
            .set("iosize", debugExit->count)
            .check();
    }
}

}  // namespace glassbox::devices
