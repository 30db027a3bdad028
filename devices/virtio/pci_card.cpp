#include "devices/virtio/pci_card.h"

#include <algorithm>

namespace glassbox::devices::virtio {

namespace {

using Id = Function::Id;

constexpr u16 kVendor = 0x1af4, kFirstModernDevice = 0x1040;
constexpr unsigned kSubsystem = 0x2e;
constexpr unsigned kLegacyBar = 0, kMsixBar = 1, kModernBar = 4;
constexpr unsigned kVgaMemoryBar = 0, kVgaRegisterBar = 2;
constexpr u32 kVgaClass = 0x03'00'00;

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
    Model{Id::Scsi, 0x1004, 0x01'00'00},    Model{Id::Gpu, 0, 0x03'80'00},
};

PciFunction::Identity identify(const Function& function, bool isTransitional) {
    const Id id = function.id();
    const Model& model = *std::ranges::find(kModels, id, &Model::id);
    const u16 modernDevice = kFirstModernDevice + static_cast<u16>(id);
    return isTransitional ? PciFunction::Identity{kVendor, model.transitionalDevice, model.classCode, 0}
                          : PciFunction::Identity{kVendor, modernDevice,
                                                  function.vgaBars() ? kVgaClass : model.classCode, 1};
}

// 4.1.4. Two kinds have a fifth word: the spacing of notifications, and the window's data.
constexpr u8 kVendorSpecific = 9;
constexpr unsigned kSizeField = 2, kBarField = 4, kOffsetField = 8, kLengthField = 12, kLastField = 16;
enum StructureType : u8 { kCommon = 1, kNotifications, kInterrupts, kDeviceSpecific, kWindow };

}  // namespace

PciCard::PciCard(emu::Bus& bus, Function& function, Transport* legacy, Transport* modern)
    : PciFunction(bus, identify(function, legacy != nullptr)), modern_(modern) {
    addInterruptPin();
    function.connect(interruptLine());
    addDmaPort(function.dma());
    if (legacy != nullptr) {
        define(kSubsystem, 2, static_cast<u32>(function.id()), 0);
        addPortBar(kLegacyBar, legacy->barBytes(), *legacy);
    }
    if (modern != nullptr) {
        addMemoryBar(kModernBar, modern->barBytes(), *modern);
        addCapabilities();
    }
    if (const std::optional<Function::VgaBars> vga = function.vgaBars()) {
        addMemoryBar(kVgaMemoryBar, vga->memoryBytes, vga->memoryOffset);
        addMemoryBar(kVgaRegisterBar, vga->registerBytes, *vga->registers);
    }
    if (function.msix() != nullptr) {
        addMsix(kMsixBar, *function.msix());
    }
}

unsigned PciCard::addStructure(u8 type, unsigned bytes) {
    const unsigned place = addCapability(kVendorSpecific, bytes);
    define(place + kSizeField, 2, bytes | type << 8, 0);
    return place;
}

void PciCard::addCapabilities() {
    const auto addPartOfBar = [this](u8 type, u32 offset, unsigned bytes = kLastField) {
        const unsigned place = addStructure(type, bytes);
        define(place + kBarField, 1, kModernBar, 0);
        define(place + kOffsetField, 4, offset, 0);
        define(place + kLengthField, 4, Transport::kPciPartBytes, 0);
        return place;
    };
    addPartOfBar(kCommon, 0);
    addPartOfBar(kInterrupts, Transport::kPciInterrupts);
    addPartOfBar(kDeviceSpecific, Transport::kPciConfiguration);
    const unsigned notifications = addPartOfBar(kNotifications, Transport::kPciNotifications, kLastField + 4);
    define(notifications + kLastField, 4, Transport::kNotificationBytes, 0);

    window_ = addStructure(kWindow, kLastField + 4);
    define(window_ + kBarField, 1, 0, 0xff);
    for (const unsigned field : {kOffsetField, kLengthField, kLastField}) {
        define(window_ + field, 4, 0, ~0U);
    }
}

unsigned PciCard::windowBytes(u64 offset, unsigned bytes) const {
    const bool touchesData = offset < window_ + kLastField + 4 && offset + bytes > window_ + kLastField;
    const u32 length = config(window_ + kLengthField, 4);
    return touchesData && modern_ != nullptr && config(window_ + kBarField, 1) == kModernBar && length <= 4
               ? length
               : 0;
}

u64 PciCard::read(u64 offset, unsigned bytes) {
    if (const unsigned length = windowBytes(offset, bytes)) {
        PciFunction::write(window_ + kLastField, length,
                           modern_->read(config(window_ + kOffsetField, 4), length));
    }
    return peek(offset, bytes);
}

void PciCard::write(u64 offset, unsigned bytes, u64 value) {
    PciFunction::write(offset, bytes, value);
    if (const unsigned length = windowBytes(offset, bytes)) {
        modern_->write(config(window_ + kOffsetField, 4), length, config(window_ + kLastField, length));
    }
}

}  // namespace glassbox::devices::virtio
