#include "devices/apic/apic_bus.h"

#include "devices/apic/apic.h"
#include "ir/tlb_table.h"

namespace glassbox::devices {

u32 ApicBus::join(Apic& apic) {
    apics_.push_back(&apic);
    return apics_.size() - 1;
}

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

// Nobody polls the ID, but some kernels read it at every lock. A device's time for each read would stretch
// their races far beyond what hardware shows.
bool ApicBus::isReadAtOnce(u64 address) const {
    return readsIdAtOnce_ && address % ir::kPageSize / 4 == Apic::kIdOffset / 4;
}

void ApicBus::write(u64 address, unsigned bytes, u64 value) {
    if (Apic* apic = apicAt(address)) {
        apic->write(address % ir::kPageSize, bytes, value);
    }
}

}  // namespace glassbox::devices
