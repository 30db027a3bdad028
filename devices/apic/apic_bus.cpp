#include "devices/apic/apic_bus.h"

#include "devices/apic/apic.h"
#include "ir/page.h"

namespace glassbox::devices {

void ApicBus::send(const ApicMessage& message, const Apic* sender, u32 broadcast) const {
    const auto isTarget = [&](const Apic* apic) {
        switch (message.shorthand()) {
            case ApicMessage::Shorthand::None: return apic->isAddressedBy(message, broadcast);
            case ApicMessage::Shorthand::Self: return apic == sender;
            case ApicMessage::Shorthand::Others: return apic != sender;
            default: return true;
        }
    };
    Apic* lowest = nullptr;
    for (Apic* apic : apics_) {
        if (!apic->isEnabled() || !isTarget(apic)) {
            continue;
        }
        if (message.delivery() != ApicMessage::Delivery::LowestPriority) {
            apic->deliver(message);
        } else if (apic->isSoftwareEnabled() &&
                   (lowest == nullptr || apic->processorPriority() < lowest->processorPriority())) {
            lowest = apic;
        }
    }
    if (lowest != nullptr) {
        lowest->deliver(message);
    }
}

// Intel SDM volume 3, "Message Signalled Interrupts".
void ApicBus::takeMessage(u64 address, u32 data) {
    constexpr u32 kVectorDeliveryAndTrigger = 0x87ff, kLogical = 1 << 11, kLowestPriority = 1 << 8;
    if (address >> 20 != 0xfee) {
        return log().error("a PCI function's message goes to {:#x}, where no APIC is", address);
    }
    ApicMessage message{(data & kVectorDeliveryAndTrigger) | (bitSet(address, 2) ? kLogical : 0),
                        static_cast<u32>(bitField(address, 12, 8))};
    const bool isRedirected = bitSet(address, 3) && message.isLogical();
    if (isRedirected && message.delivery() == ApicMessage::Delivery::Fixed) {
        message.bits |= kLowestPriority;
    }
    const bool deasserts = message.isLevelTriggered() && !bitSet(data, 14);
    if (!deasserts && message.delivery() != ApicMessage::Delivery::StartUp) {
        send(message);
    }
}

Apic* ApicBus::apicAt(u64 address) const {
    Apic* own = apics_[runningCpu_()];
    return own->decodes(address) ? own : nullptr;
}

u64 ApicBus::read(u64 address, unsigned bytes) {
    Apic* apic = apicAt(address);
    return apic != nullptr ? apic->read(address % ir::kPageSize, bytes) : lowMask(8 * bytes);
}

u64 ApicBus::peek(u64 address, unsigned bytes) {
    Apic* apic = apicAt(address);
    return apic != nullptr ? apic->peek(address % ir::kPageSize, bytes) : lowMask(8 * bytes);
}

emu::AccessCost ApicBus::costOf(u64 address, bool isStore) const {
    const u64 offset = address % ir::kPageSize;
    if (boardRevision_ < 3) {
        const bool readsId = !isStore && offset / 4 == Apic::kIdOffset / 4;
        return readsId ? emu::AccessCost{emu::Nanoseconds{0}} : emu::AccessCost::overBus(isStore);
    }
    const Apic* apic = apicAt(address);
    return apic != nullptr ? apic->costOf(offset, isStore) : emu::AccessCost::overBus(isStore);
}

void ApicBus::write(u64 address, unsigned bytes, u64 value) {
    if (Apic* apic = apicAt(address)) {
        apic->write(address % ir::kPageSize, bytes, value);
    }
}

}  // namespace glassbox::devices
