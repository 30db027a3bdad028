#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "ir/integers.h"

namespace glassbox::devices {

class DeviceConfig;
class Workshop;

// One KEY=VALUE that a model takes. Its type says how it is parsed, saved and given to the model.
struct DeviceProperty {
    enum class Type : u8 {
        Text,
        Number,
        WideNumber,  // Of 64 bits, and empty if it is not given.
        Switch,
        Mac,      // The usual value is the next of QEMU's addresses.
        Drive,    // The id of a -drive.
        Network,  // The id of a -netdev.
        Folder,   // The id of an -fsdev.
        // The device does not keep these, which are the concern of its drive or of the host.
        BootIndex,
        EntropySource,
        Chardev,
    };

    std::string_view name;
    Type type;
    std::string_view meaning;  // For `-device NAME,help`.
    bool isRequired = false;
    u32 usual = 0;  // The value of a number that is not given.
};

// All that is known of one kind of device that -device adds. It stands beside the device's code, and has a
// line in model_list.inc. The flags, their help and the saved files all work from it.
struct DeviceModel {
    // Each socket brings properties of its own, such as addr= on PCI.
    enum class Socket : u8 {
        Pci,
        Virtio,  // On PCI or on virtio-mmio, as the suffix of its name says.
        Isa,     // The factory takes what it needs from Workshop::isa().
        Child,   // On a bus that another device offers, so it is made after all others: see device_bus.h.
        // The others have no factory, since a board makes them among its own parts.
        Board,
        Ide,     // It becomes a DriveConfig.
        Stream,  // It only joins a chardev to the board.
    };

    std::string_view name;  // Saved files hold it, and the names of the properties.
    std::string_view description;
    Socket socket = Socket::Pci;
    std::span<const DeviceProperty> properties;
    void (*make)(Workshop& shop) = nullptr;
    // Throws InputError, with the cause alone, if the values do not suit the model.
    void (*check)(const DeviceConfig& config) = nullptr;

    std::string_view family;  // Of the boards that take it. Empty if all do.
    bool isSingle = false;    // A machine can have only one.
    bool hasLegacy = false;   // Virtio defines a legacy interface for it.
    // What its state is called in a snapshot, where {} is its number. Empty for the name and then the number.
    std::string_view stateName;
    std::string_view firmwareName;  // Of a disk controller, in the paths that firmware boots from.
    std::string_view romName;       // Of a network card: the file of its boot ROM.

    // How much memory of its own it has, in whole pages. Snapshots and history treat that as they do all RAM.
    u64 (*ramBytes)(const DeviceConfig& config) = nullptr;
    bool isVga = false;  // It takes the place of a PC's usual display card.

    const DeviceProperty* find(DeviceProperty::Type type) const {
        const auto found = std::ranges::find(properties, type, &DeviceProperty::type);
        return found == properties.end() ? nullptr : &*found;
    }
    bool isCard() const { return find(DeviceProperty::Type::Mac) != nullptr; }
};

#define MODEL(name) extern const DeviceModel name;
#include "devices/models/model_list.inc"
#undef MODEL

std::span<const DeviceModel* const> deviceModels();

// Properties that several models have.
inline constexpr DeviceProperty kDriveProperty{"drive", DeviceProperty::Type::Drive,
                                               "the id of a -drive with if=none", true};
inline constexpr DeviceProperty kSerialProperty{"serial", DeviceProperty::Type::Text, "its serial number"};
inline constexpr DeviceProperty kBootIndexProperty{"bootindex", DeviceProperty::Type::BootIndex,
                                                   "firmware tries the lowest first"};
inline constexpr DeviceProperty kAudiodevProperty{"audiodev", DeviceProperty::Type::Text,
                                                  "the id of an -audiodev"};
inline constexpr std::array kCardProperties{
    DeviceProperty{"netdev", DeviceProperty::Type::Network, "the id of a -netdev"},
    DeviceProperty{"mac", DeviceProperty::Type::Mac, "its Ethernet address"},
    kBootIndexProperty,
};

}  // namespace glassbox::devices
