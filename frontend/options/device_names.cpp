#include "frontend/options/device_names.h"

#include <fmt/core.h>

#include "frontend/base/flags.h"
#include "frontend/base/qemu_names.h"

namespace glassbox::frontend {

namespace {

using devices::DeviceModel, devices::DeviceProperty;
using Socket = DeviceModel::Socket;
using Type = DeviceProperty::Type;

constexpr DeviceProperty kId{"id", Type::Text, "a name for it"};
constexpr std::array kPciProperties{
    DeviceProperty{"bus", Type::Text, "pci.0 or pcie.0"},
    DeviceProperty{"addr", Type::Text, "SLOT or SLOT.FUNCTION, in hex"},
    DeviceProperty{"multifunction", Type::Text, "ignored, as a slot is marked so whenever it has several"},
    DeviceProperty{"romfile", Type::Text, "the file of its option ROM, or empty for none"},
    DeviceProperty{"rombar", Type::Number, "0 hands the ROM to the BIOS directly, with no BAR for it"},
};
constexpr std::array kInterfaceProperties{
    DeviceProperty{"disable-legacy", Type::Text, "on leaves only the modern interface"},
    DeviceProperty{"disable-modern", Type::Text, "on leaves only the legacy interface"},
};
constexpr DeviceProperty kVectors{"vectors", Type::Text, "how many vectors of MSI-X it has; 0 for none"};
constexpr std::array kMmioProperties{DeviceProperty{"bus", Type::Text, "virtio-mmio-bus.N"}};
constexpr std::array kIdeProperties{
    DeviceProperty{"bus", Type::Text, "ide.N"},
    DeviceProperty{"unit", Type::Number, "its place on that bus"},
};

void addVirtioNames(std::vector<DeviceName>& names, const DeviceModel& model) {
    const auto add = [&](std::string_view suffix, const devices::Placement& place,
                         bool choosesInterfaces = false) {
        names.push_back({fmt::format("{}{}", model.name, suffix), &model, place, choosesInterfaces});
    };
    add("-pci", {.hasLegacy = model.hasLegacy}, model.hasLegacy);
    add("", {.hasLegacy = model.hasLegacy}, model.hasLegacy);
    if (model.hasLegacy) {
        add("-pci-transitional", {.hasLegacy = true});
        add("-pci-non-transitional", {.hasLegacy = false});
    }
    add("-device", {.isOnPci = false});
}

std::vector<DeviceName> deviceNames() {
    std::vector<DeviceName> names;
    for (const DeviceModel* model : devices::deviceModels()) {
        if (model->socket == Socket::Virtio && model->isVga) {  // It can only be on PCI.
            names.push_back({std::string(model->name), model, {.hasLegacy = false}});
        } else if (model->socket == Socket::Virtio) {
            addVirtioNames(names, *model);
        } else {
            names.push_back({std::string(model->name), model});
        }
    }
    return names;
}

std::span<const DeviceProperty> propertiesOfSocket(const DeviceName& name) {
    switch (name.model->socket) {
        case Socket::Pci: return kPciProperties;
        case Socket::Virtio:
            return name.place.isOnPci ? std::span<const DeviceProperty>{kPciProperties} : kMmioProperties;
        case Socket::Ide: return kIdeProperties;
        default: return {};
    }
}

}  // namespace

bool DeviceName::suits(const devices::Board& board) const {
    const std::string_view family = place.isOnPci ? model->family : "virt";
    return family.empty() || family == board.family;
}

std::vector<DeviceProperty> DeviceName::properties() const {
    std::vector<DeviceProperty> all(model->properties.begin(), model->properties.end());
    std::ranges::copy(propertiesOfSocket(*this), std::back_inserter(all));
    if (choosesInterfaces) {
        std::ranges::copy(kInterfaceProperties, std::back_inserter(all));
    }
    if (model->socket == Socket::Virtio && place.isOnPci) {
        all.push_back(kVectors);
    }
    if (std::ranges::count(all, kId.name, &DeviceProperty::name) == 0) {
        all.push_back(kId);
    }
    return all;
}

DeviceName findDeviceName(const std::string& name) {
    std::vector<std::string> others;
    for (const DeviceName& each : deviceNames()) {
        if (each.name == name || (each.name == "AC97" && name == "ac97")) {  // QEMU takes both.
            return each;
        }
        others.push_back(each.name);
    }
    refuseIfQemus(QemuName::Device, name);
    const std::string hint = suggestion(name, others);
    throw emu::InputError("no such device is implemented" + (hint.empty() ? "; see -device help" : hint));
}

void printDeviceNames(const devices::Board* board) {
    for (const DeviceName& each : deviceNames()) {
        if (board == nullptr || each.suits(*board)) {
            const std::string_view transport = each.place.isOnPci ? ", on PCI" : ", on virtio-mmio";
            fmt::print("name \"{}\", desc \"{}{}\"\n", each.name, each.model->description,
                       each.model->socket == Socket::Virtio ? transport : "");
        }
    }
}

void printDeviceProperties(const std::string& name) {
    const std::vector<DeviceProperty> properties = findDeviceName(name).properties();
    fmt::print("{} options:\n", name);
    for (const DeviceProperty& property : properties) {
        fmt::print("  {:<16} - {}\n", property.name, property.meaning);
    }
}

}  // namespace glassbox::frontend
