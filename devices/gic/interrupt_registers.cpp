#include "devices/gic/interrupt_registers.h"

#include <algorithm>

namespace glassbox::devices {

namespace {
using Block = Gic::Block;
constexpr unsigned kInterruptsPerConfiguration = 16;
}  // namespace

Block& GicInterruptRegisters::block(unsigned index) const {
    return index == 0 && !cpu_ ? nowhere_ = {} : gic_.block(cpu(), index);
}

// A GICv2's SGIs are always enabled, and their pending state has registers of its own.
u32 GicInterruptRegisters::changeableBits(Bitmap bitmap, unsigned index) const {
    return index == 0 && bitmap != &Block::active && !gic_.isV3() ? ~Gic::kSgiBits : ~u32{0};
}

template <GicInterruptRegisters::Bitmap bitmap>
u32 GicInterruptRegisters::bits(unsigned index) const {
    return block(index).*bitmap;
}

template <GicInterruptRegisters::Bitmap bitmap>
void GicInterruptRegisters::setBits(unsigned index, u32 value) {
    block(index).*bitmap |= value & changeableBits(bitmap, index);
}

template <GicInterruptRegisters::Bitmap bitmap>
void GicInterruptRegisters::clearBits(unsigned index, u32 value) {
    block(index).*bitmap &= ~(value & changeableBits(bitmap, index));
}

std::vector<emu::Register> GicInterruptRegisters::withInterruptRows(u32 base, unsigned blocks,
                                                                    std::vector<emu::Register> rows) {
    using Self = GicInterruptRegisters;
    const auto row = [=](u32 offset, std::string_view name, auto source, auto sink) {
        return emu::readWrite(base + offset, name, source, sink).words(blocks).then(&Self::announce);
    };
    constexpr Bitmap kEnabled = &Block::enabled, kLatched = &Block::latched, kActive = &Block::active;
    const std::array common{
        row(0x080, "IGROUPR", &Self::bits<&Block::inGroup1>, &Self::setGroups),
        row(0x100, "ISENABLER", &Self::bits<kEnabled>, &Self::setBits<kEnabled>),
        row(0x180, "ICENABLER", &Self::bits<kEnabled>, &Self::clearBits<kEnabled>),
        row(0x200, "ISPENDR", &Self::pending, &Self::setBits<kLatched>),
        row(0x280, "ICPENDR", &Self::pending, &Self::clearBits<kLatched>),
        row(0x300, "ISACTIVER", &Self::bits<kActive>, &Self::setBits<kActive>),
        row(0x380, "ICACTIVER", &Self::bits<kActive>, &Self::clearBits<kActive>),
        row(0x400, "IPRIORITYR", &Self::priority, &Self::setPriority).bytes(32 * blocks),
        row(0xc00, "ICFGR", &Self::configuration, &Self::setConfiguration).words(2 * blocks),
    };
    rows.insert(rows.end(), common.begin(), common.end());
    std::ranges::sort(rows, {}, &emu::Register::offset);
    return rows;
}

// IHI 0048B, 4.3.13: two bits for each interrupt, of which the upper says "edge-triggered".
u32 GicInterruptRegisters::configuration(unsigned index) const {
    const u32 edges = block(index / 2).edgeTriggered >> (index % 2 * kInterruptsPerConfiguration);
    u32 value = 0;
    for (unsigned field = 0; field < kInterruptsPerConfiguration; ++field) {
        value |= bitField(edges, field, 1) << (2 * field + 1);
    }
    return value;
}

void GicInterruptRegisters::setConfiguration(unsigned index, u32 value) {
    if (index == 0) {
        return;  // SGIs are always edge-triggered.
    }
    u32& edges = block(index / 2).edgeTriggered;
    for (unsigned field = 0; field < kInterruptsPerConfiguration; ++field) {
        const u32 bit = 1U << (index % 2 * kInterruptsPerConfiguration + field);
        edges = bitSet(value, 2 * field + 1) ? edges | bit : edges & ~bit;
    }
}

}  // namespace glassbox::devices
