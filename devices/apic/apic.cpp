#include "devices/apic/apic.h"

#include <bit>
#include <utility>

#include "ir/page.h"

namespace glassbox::devices {

namespace {

using Delivery = ApicMessage::Delivery;

constexpr u64 kBootstrap = 1 << 8, kX2 = 1 << 10, kEnabled = 1 << 11;  // IA32_APIC_BASE
constexpr u8 kFirstLegalVector = 16;

}  // namespace

void Apic::VectorSet::set(u8 vector, bool isIn) {
    u32& word = words[vector / 32];
    word = (word & ~(1U << vector % 32)) | u32{isIn} << vector % 32;
}

u8 Apic::VectorSet::highest() const {
    for (unsigned index = words.size(); index-- > 0;) {
        if (words[index] != 0) {
            return index * 32 + std::bit_width(words[index]) - 1;
        }
    }
    return 0;
}

Apic::Apic(emu::Clock& clock, emu::Bus& bus, ApicBus& peers, const Features& features, Wiring wiring)
    : bus_(bus),
      peers_(peers),
      initialId_(features.id),
      window_(bus.addWindow(emu::Bus::Layer::Over)),
      features_(features),
      wiring_(std::move(wiring)),
      timer_(
          clock, wiring_.timeOfTimestamp, [this] { raise(kTimerLvt); }, features.leastTimerSpacing) {
    peers.join(*this);
}

void Apic::connect(std::function<u8()> acknowledgeExternal, std::function<void(u8)> endLevelInterrupt) {
    acknowledgeExternal_ = std::move(acknowledgeExternal);
    endLevelInterrupt_ = std::move(endLevelInterrupt);
}

void Apic::reset() {
    base_ = kDefaultBase | (initialId_ == 0 ? kBootstrap : 0) | (features_.isPresent ? kEnabled : 0);
    resetRegisters(initialId_);
    place();
    driveIntr();
}

void Apic::resetRegisters(u32 id) {
    state_ = {.id = id};
    state_.lvt.fill(ApicMessage::kMasked);
    hasExternalMessage_ = false;
    timer_.reset();
}

void Apic::visitState(emu::StateVisitor& v) {
    v("registers", state_)("base", base_)("timer", timer_)("lint0", lint0Level_)("external",
                                                                                 hasExternalMessage_);
    place();
}

bool Apic::decodes(u64 address) const {
    return isEnabled() && !isX2() && address >> ir::kPageShift == base_ >> ir::kPageShift;
}

void Apic::place() {
    const u64 page = base_ & -ir::kPageSize;
    bus_.place(window_, {page, decodes(page) ? ir::kPageSize : 0, &peers_, page});
}

bool Apic::setBase(u64 value) {
    const u64 allowed = (lowMask(features_.addressBits) & -ir::kPageSize) | kBootstrap | kEnabled |
                        (features_.hasX2 ? kX2 : 0);
    const u64 from = base_ & (kEnabled | kX2), to = value & (kEnabled | kX2);
    // x2APIC mode is entered from xAPIC mode, and left by disabling the APIC.
    if ((value & ~allowed) != 0 || to == kX2 || (isX2() && to == kEnabled) || (from == 0 && to > kEnabled)) {
        return false;
    }
    base_ = value;
    if (!isEnabled()) {
        resetRegisters(initialId_);
    }
    place();
    driveIntr();
    return true;
}

emu::IrqLine Apic::lint0Input() {
    return emu::IrqLine{[this](bool level) {
        if (level != std::exchange(lint0Level_, level)) {
            if (level && ApicMessage{state_.lvt[kLint0Lvt]}.delivery() != Delivery::External) {
                raise(kLint0Lvt);
            }
            driveIntr();
        }
    }};
}

bool Apic::canSendNmi() const {
    const ApicMessage lint0{state_.lvt[kLint0Lvt]};
    return !lint0.isMasked() && lint0.delivery() == Delivery::Nmi;
}

bool Apic::isAddressedBy(const ApicMessage& message, u32 broadcast) const {
    const u32 target = message.destination;
    if (target == broadcast) {
        return true;
    }
    if (!message.isLogical()) {
        return target == (isX2() ? initialId_ : state_.id);
    }
    const bool isFlat = !isX2() && state_.format >> 28 == 0xf;
    const unsigned memberBits = isX2() ? 16 : isFlat ? 8 : 4;
    const u32 own = isX2() ? x2LogicalId() : state_.logicalId;
    return target >> memberBits == own >> memberBits && (target & own & lowMask(memberBits)) != 0;
}

void Apic::deliver(const ApicMessage& message) {
    switch (message.delivery()) {
        case Delivery::Fixed:
        case Delivery::LowestPriority:
            if (message.vector() < kFirstLegalVector) {
                noteError(kReceivedIllegalVector);
            } else if (isSoftwareEnabled()) {
                state_.requested.set(message.vector(), true);
                state_.levelTriggered.set(message.vector(), message.isLevelTriggered());
            }
            break;
        case Delivery::Nmi:
            wiring_.nmi.set(true);
            wiring_.nmi.set(false);
            break;
        case Delivery::Init:
            resetRegisters(state_.id);
            wiring_.init();
            break;
        case Delivery::Smi: wiring_.smi(); break;
        case Delivery::External: hasExternalMessage_ = true; break;
        case Delivery::StartUp: wiring_.startUp(message.vector()); break;
        default:
            log().unimplemented("an interrupt with delivery mode {}", static_cast<int>(message.delivery()));
    }
    driveIntr();
}

void Apic::raise(Lvt source) {
    constexpr u32 kVectorAndDelivery = 0x7ff;
    if (const u32 entry = state_.lvt[source]; (entry & ApicMessage::kMasked) == 0) {
        deliver({entry & kVectorAndDelivery});
    }
}

void Apic::send(const ApicMessage& command) {
    constexpr u32 kAssert = 1 << 14, kLevel = 1 << 15;
    if (command.delivery() <= Delivery::LowestPriority && command.vector() < kFirstLegalVector) {
        noteError(kSentIllegalVector);
    }
    const bool isInitDeassert =
        command.delivery() == Delivery::Init && (command.bits & (kAssert | kLevel)) == kLevel;
    if (!isInitDeassert) {
        peers_.send({command.bits & ~kLevel, command.destination}, this, isX2() ? ~0U : ApicBus::kBroadcast);
    }
}

// The interrupt is raised once, until a write to the ESR arms it again.
void Apic::noteError(Error error) {
    log().error("error {:#x} in the ESR", static_cast<u32>(error));
    if (std::exchange(state_.newErrors, state_.newErrors | error) == 0) {
        raise(kErrorLvt);
    }
}

u32 Apic::processorPriority() const {
    const u32 inService = state_.inService.highest() & 0xf0;
    return state_.taskPriority >= inService ? state_.taskPriority : inService;
}

void Apic::setTaskPriority(u8 priority) {
    state_.taskPriority = priority;
    driveIntr();
}

bool Apic::wantsExternal() const {
    const ApicMessage lint0{state_.lvt[kLint0Lvt]};
    const bool passesLint0 = !isEnabled() || (!lint0.isMasked() && lint0.delivery() == Delivery::External);
    return hasExternalMessage_ || (lint0Level_ && passesLint0);
}

u8 Apic::acknowledge() {
    u8 vector = state_.spurious;
    if (wantsExternal()) {
        hasExternalMessage_ = false;
        vector = acknowledgeExternal_();
    } else if (wantsVector()) {
        vector = state_.requested.highest();
        state_.requested.set(vector, false);
        state_.inService.set(vector, true);
    }
    driveIntr();
    return vector;
}

void Apic::endInterrupt() {
    const u8 vector = state_.inService.highest();
    state_.inService.set(vector, false);
    if (state_.levelTriggered.has(vector)) {
        endLevelInterrupt_(vector);
    }
}

}  // namespace glassbox::devices
