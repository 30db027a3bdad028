#include "devices/virtio/pci_card.h"

#include <algorithm>

namespace glassbox::devices::virtio {

namespace {

using Id = Function::Id;

constexpr u16 kVendor = 0x1af4, kFirstModernDevice = 0x1040;
constexpr unsigned kStatus = 0x06, kSubsystem = 0x2e, kCapabilityList = 0x34;
constexpr u32 kHasCapabilities = 1 << 4;
constexpr unsigned kLegacyBar = 0, kModernBar = 4;

// 4.1.2
struct Model {
    Id id;
    u16 transitionalDevice;
    u32 classCode;
};
constexpr std::array kModels{
    Model{Id::Network, 0x1000, 0x02'00'00}, Model{Id::Block, 0x1001, 0x01'00'00},
    Model{Id::Console, 0x1003, 0x07'80'00}, Model{Id::Entropy, 0x1005, 0x00'ff'00},
    Model{Id::Share, 0x1009, 0x00'02'00},   Model{Id::Input, 0, 0x09'80'00},
};

PciFunction::Identity identify(Id id, bool isTransitional) {
    const Model& model = *std::ranges::find(kModels, id, &Model::id);
    const u16 modernDevice = kFirstModernDevice + static_cast<u16>(id);
    return isTransitional ? PciFunction::Identity{kVendor, model.transitionalDevice, model.classCode, 0}
                          : PciFunction::Identity{kVendor, modernDevice, model.classCode, 1};
}

// 4.1.4. Two kinds have a fifth word: the spacing of notifications, and the window's data.
constexpr u8 kVendorSpecific = 9;
constexpr unsigned kBarField = 4, kOffsetField = 8, kLengthField = 12, kLastField = 16;
constexpr unsigned kNotifications = 0x70, kWindow = 0x84;
struct Capability {
    u8 place, bytes, type;
    u32 offsetInBar;
};
constexpr std::array kCapabilities{
    Capability{0x40, 16, 1, 0},
    Capability{0x50, 16, 3, Transport::kPciInterrupts},
    Capability{0x60, 16, 4, Transport::kPciConfiguration},
    Capability{kNotifications, 20, 2, Transport::kPciNotifications},
    Capability{kWindow, 20, 5, 0},
};

}  // namespace

PciCard::PciCard(emu::Bus& bus, Function& function, Transport* legacy, Transport* modern)
    : PciFunction(bus, identify(function.id(), legacy != nullptr)), modern_(modern) {
    addInterruptPin();
    function.connect(emu::IrqLine{[this](bool level) { setInterrupt(level); }},
                     [this] { return isBusMaster(); });
    if (legacy != nullptr) {
        define(kSubsystem, 2, static_cast<u32>(function.id()), 0);
        addPortBar(kLegacyBar, legacy->barBytes(), *legacy);
    }
    if (modern != nullptr) {
        addMemoryBar(kModernBar, modern->barBytes(), *modern);
        addCapabilities();
    }
}

void PciCard::addCapabilities() {
    define(kStatus, 2, kHasCapabilities, 0);
    unsigned link = kCapabilityList;
    for (const auto& [place, bytes, type, offsetInBar] : kCapabilities) {
        const bool isWindow = place == kWindow;
        const u32 writable = isWindow ? ~0U : 0;
        define(link, 1, place, 0);
        define(place, 4, kVendorSpecific | bytes << 16 | type << 24, 0);
        define(place + kBarField, 1, isWindow ? 0 : kModernBar, writable);
        define(place + kOffsetField, 4, offsetInBar, writable);
        define(place + kLengthField, 4, isWindow ? 0 : Transport::kPciPartBytes, writable);
        link = place + 1;
    }
    define(kNotifications + kLastField, 4, Transport::kNotificationBytes, 0);
    define(kWindow + kLastField, 4, 0, ~0U);
}

unsigned PciCard::windowBytes(u64 offset, unsigned bytes) const {
    const bool touchesData = offset < kWindow + kLastField + 4 && offset + bytes > kWindow + kLastField;
    const u32 length = config(kWindow + kLengthField, 4);
    return touchesData && modern_ != nullptr && config(kWindow + kBarField, 1) == kModernBar && length <= 4
               ? length
               : 0;
}

u64 PciCard::read(u64 offset, unsigned bytes) {
    if (const unsigned length = windowBytes(offset, bytes)) {
        PciFunction::write(kWindow + kLastField, length,
                           modern_->read(config(kWindow + kOffsetField, 4), length));
    }
    return peek(offset, bytes);
}

void PciCard::write(u64 offset, unsigned bytes, u64 value) {
    PciFunction::write(offset, bytes, value);
    if (const unsigned length = windowBytes(offset, bytes)) {
        modern_->write(config(kWindow + kOffsetField, 4), length, config(kWindow + kLastField, length));
    }
}

}  // namespace glassbox::devices::virtio
