#pragma once

#include <variant>

#include "devices/models/device_model.h"
#include "devices/pci/pci_address.h"
#include "emu/io/folder_spec.h"
#include "emu/io/network.h"

namespace glassbox::devices {

// Where a device on PCI or on virtio-mmio goes. What is not given is the board's choice.
struct Placement {
    bool isOnPci = true;
    std::optional<PciAddress> pciAddress;
    std::optional<u32> mmioSlot;
    bool hasLegacy = true, hasModern = true;  // The interfaces of virtio. On virtio-mmio it has one.
    std::string romFile;                      // Empty if it has no option ROM.
    bool hasRomBar = true;                    // Without one, the firmware gets the ROM through fw_cfg.
    std::optional<u32> bootIndex;             // Of a network card.

    std::optional<u32> vectors;  // Of a virtio function's MSI-X. With 0 it has none.

    void visitState(emu::StateVisitor& v) {
        v("isOnPci", isOnPci)("pciAddress", pciAddress)("mmioSlot", mmioSlot);
        v("hasLegacy", hasLegacy)("hasModern", hasModern)("vectors", vectors);
        v("romFile", romFile)("hasRomBar", hasRomBar)("bootIndex", bootIndex);
    }
};

// A device that the user has added: its model, its place, and a value for each of the model's properties.
class DeviceConfig {
public:
    // The ids of drives and networks are text.
    using Value = std::variant<std::monostate, std::string, u32, std::optional<u64>, bool, emu::MacAddress,
                               emu::FolderSpec>;

    DeviceConfig() = default;  // Only to be loaded.
    // Each property has its usual value.
    explicit DeviceConfig(const DeviceModel& model);

    const DeviceModel& model() const { return *model_; }
    bool is(const DeviceModel& model) const { return model_ == &model; }

    // These throw std::exception if the model has no such property, or it has another type.
    template <typename Type>
    const Type& get(std::string_view name) const {
        return std::get<Type>(values_.at(indexOf(name)));
    }
    template <typename Type>
    DeviceConfig& set(std::string_view name, Type value) {
        std::get<Type>(values_.at(indexOf(name))) = std::move(value);
        return *this;
    }
    // The id of its drive or its network. Empty if it has none.
    std::string idOf(DeviceProperty::Type type) const;

    // Throws InputError with the cause alone.
    void check() const;
    void visitState(emu::StateVisitor& v);

    Placement place;

private:
    std::size_t indexOf(std::string_view name) const;

    const DeviceModel* model_ = nullptr;
    std::vector<Value> values_;  // In the order of the model's properties.
};

}  // namespace glassbox::devices
