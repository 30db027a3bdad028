#include "devices/chipset/piix_isa.h"

#include <bit>
#include <utility>

namespace glassbox::devices {

namespace {
constexpr unsigned kRecoveryTimer = 0x4c, kChipSelect = 0x4e;
constexpr u32 kRoutableIrqs = 0b1101'1110'1111'1000;
}  // namespace

PiixIsa::PiixIsa(emu::Bus& bus, std::array<emu::IrqLine, kIrqCount> outputs)
    : PciFunction(bus, {0x8086, 0x7000, 0x06'01'00, 0, true}), outputs_(std::move(outputs)) {
    define(kRecoveryTimer, 1, 0x4d, 0xff);
    define(kChipSelect, 2, 0x0003, 0x01f7);
    define(kFirstRoute, 4, 0x8080'8080, 0x8f8f'8f8f);
}

void PiixIsa::visitState(emu::StateVisitor& v) {
    v("isaLevels", isaLevels_)("slotLevels", slotLevels_)("outputLevels", outputLevels_);
    PciFunction::visitState(v);
}

emu::IrqLine PiixIsa::input(u32& levels, unsigned bit) {
    return emu::IrqLine{[this, &levels, bit](bool level) {
        if (level != bitSet(levels, bit)) {
            levels ^= 1U << bit;
            applyConfig();
        }
    }};
}

void PiixIsa::applyConfig() {
    u32 levels = isaLevels_;
    for (unsigned pirq = 0; pirq < kPirqCount; ++pirq) {
        if (const u32 route = config(kFirstRoute + pirq, 1);
            slotLevels_[pirq] != 0 && route < kRouteDisabled) {
            levels |= 1U << route & kRoutableIrqs;
        }
    }
    for (u32 changed = std::exchange(outputLevels_, levels) ^ levels; changed != 0; changed &= changed - 1) {
        const unsigned irq = std::countr_zero(changed);
        outputs_[irq].set(bitSet(levels, irq));
    }
}

}  // namespace glassbox::devices
