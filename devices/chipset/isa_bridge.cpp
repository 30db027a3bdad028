#include "devices/chipset/isa_bridge.h"

#include <bit>
#include <utility>

namespace glassbox::devices {

namespace {
constexpr unsigned kRecoveryTimer = 0x4c, kChipSelect = 0x4e;
constexpr u32 kRoutableIrqs = 0b1101'1110'1111'1000;
}  // namespace

IsaBridge::IsaBridge(emu::Bus& bus, const Identity& identity, unsigned pirqCount, Outputs outputs)
    : PciFunction(bus, identity), outputs_(std::move(outputs)) {
    for (unsigned pirq = 0; pirq < pirqCount; ++pirq) {
        define(routeOffset(pirq), 1, kRouteDisabled, 0x8f);
    }
}

void IsaBridge::visitState(emu::StateVisitor& v) {
    v("isaLevels", isaLevels_)("pinLevels", pinLevels_)("outputLevels", outputLevels_);
    v.require((isaLevels_ | outputLevels_) >> outputs_.size() == 0);
    PciFunction::visitState(v);
}

emu::IrqLine IsaBridge::input(u32& levels, unsigned bit, void (IsaBridge::*react)()) {
    return emu::IrqLine{[this, &levels, bit, react](bool level) {
        if (level != bitSet(levels, bit)) {
            levels ^= 1U << bit;
            (this->*react)();
        }
    }};
}

void IsaBridge::steer() {
    u32 pirqLevels = 0;
    steeredLevels_ = 0;
    for (unsigned slot = 0; slot < kSlotCount; ++slot) {
        for (unsigned pin = 0; pin < kPinCount; ++pin) {
            if (pinLevels_[slot][pin] != 0) {
                const unsigned pirq = pirqAt(slot, pin);
                const u32 route = config(routeOffset(pirq), 1);
                pirqLevels |= 1U << pirq;
                steeredLevels_ |= route < kRouteDisabled ? 1U << route & kRoutableIrqs : 0;
            }
        }
    }
    steeredLevels_ |= directLevels(pirqLevels);
    driveOutputs();
}

void IsaBridge::driveOutputs() {
    const u32 levels = isaLevels_ | steeredLevels_;
    for (u32 changed = std::exchange(outputLevels_, levels) ^ levels; changed != 0; changed &= changed - 1) {
        const unsigned irq = std::countr_zero(changed);
        outputs_[irq].set(bitSet(levels, irq));
    }
}

PiixIsa::PiixIsa(emu::Bus& bus, Outputs outputs)
    : IsaBridge(bus, {0x8086, 0x7000, 0x06'01'00, 0, true}, kPirqCount, std::move(outputs)) {
    define(kRecoveryTimer, 1, 0x4d, 0xff);
    define(kChipSelect, 2, 0x0003, 0x01f7);
}

}  // namespace glassbox::devices
