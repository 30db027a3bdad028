#include "devices/gic/distributor.h"

#include "devices/primecell/identification.h"

namespace glassbox::devices {

namespace {

using Block = Gic::Block;

// SGIs are always enabled, and their pending state has registers of its own.
u32 changeableBits(u32 Block::*bitmap, unsigned index) {
    return index == 0 && bitmap != &Block::active ? ~Gic::kSgiBits : ~u32{0};
}

constexpr unsigned kInterruptsPerConfiguration = 16;

}  // namespace

template <GicDistributor::Bitmap bitmap>
u32 GicDistributor::bits(unsigned index) const {
    return block(index).*bitmap;
}

template <GicDistributor::Bitmap bitmap>
void GicDistributor::setBits(unsigned index, u32 value) {
    block(index).*bitmap |= value & changeableBits(bitmap, index);
}

template <GicDistributor::Bitmap bitmap>
void GicDistributor::clearBits(unsigned index, u32 value) {
    block(index).*bitmap &= ~(value & changeableBits(bitmap, index));
}

std::span<const emu::Register> GicDistributor::registers() const {
    using namespace emu;
    using Self = GicDistributor;
    constexpr auto row = [](u32 offset, std::string_view name, auto source, auto sink) {
        return readWrite(offset, name, source, sink).then(&Self::announce);
    };
    constexpr Bitmap kEnabled = &Block::enabled, kLatched = &Block::latched, kActive = &Block::active;
    static const std::array kRegisters{
        row(0x000, "CTLR", &Self::control, &Self::setControl).mask(0b11),
        readOnly(0x004, "TYPER", &Self::type),
        constant(0x008, "IIDR", 0x43b),
        row(0x080, "IGROUPR", &Self::bits<&Block::inGroup1>, &Self::setGroups).words(Gic::kBlocks),
        row(0x100, "ISENABLER", &Self::bits<kEnabled>, &Self::setBits<kEnabled>).words(Gic::kBlocks),
        row(0x180, "ICENABLER", &Self::bits<kEnabled>, &Self::clearBits<kEnabled>).words(Gic::kBlocks),
        row(0x200, "ISPENDR", &Self::pending, &Self::setBits<kLatched>).words(Gic::kBlocks),
        row(0x280, "ICPENDR", &Self::pending, &Self::clearBits<kLatched>).words(Gic::kBlocks),
        row(0x300, "ISACTIVER", &Self::bits<kActive>, &Self::setBits<kActive>).words(Gic::kBlocks),
        row(0x380, "ICACTIVER", &Self::bits<kActive>, &Self::clearBits<kActive>).words(Gic::kBlocks),
        row(0x400, "IPRIORITYR", &Self::priority, &Self::setPriority).bytes(Gic::kInterrupts),
        row(0x800, "ITARGETSR", &Self::targets, &Self::setTargets).bytes(Gic::kInterrupts),
        row(0xc00, "ICFGR", &Self::configuration, &Self::setConfiguration)
            .words(Gic::kInterrupts / kInterruptsPerConfiguration),
        writeOnly(0xf00, "SGIR", &Self::sendSgi).then(&Self::announce),
        row(0xf10, "CPENDSGIR", &Self::sgiSources, &Self::removeSgiSources).bytes(Gic::kSgis),
        row(0xf20, "SPENDSGIR", &Self::sgiSources, &Self::addSgiSources).bytes(Gic::kSgis),
        constant(0xfd0, "ICPIDR4", 0x04),
        readOnly(kPrimeCellIdOffset, "ID", &Self::identification).words(kPrimeCellIdWords),
    };
    return kRegisters;
}

u32 GicDistributor::identification(unsigned index) const { return primeCellIdByte(0x002bb490, index); }

// 4.3.12: with one CPU these registers read as zero and ignore writes.
u32 GicDistributor::targets(unsigned id) const {
    if (gic_.cpus() == 1) {
        return 0;
    }
    return id < Gic::kFirstSpi ? 1U << cpu_ : block(id / 32).targets[id % 32];
}

void GicDistributor::setTargets(unsigned id, u32 value) {
    if (gic_.cpus() > 1 && id >= Gic::kFirstSpi) {
        block(id / 32).targets[id % 32] = value & lowMask(gic_.cpus());
    }
}

// 4.3.13: two bits for each interrupt, of which the upper says "edge-triggered".
u32 GicDistributor::configuration(unsigned index) const {
    const u32 edges = block(index / 2).edgeTriggered >> (index % 2 * kInterruptsPerConfiguration);
    u32 value = 0;
    for (unsigned field = 0; field < kInterruptsPerConfiguration; ++field) {
        value |= bitField(edges, field, 1) << (2 * field + 1);
    }
    return value;
}

void GicDistributor::setConfiguration(unsigned index, u32 value) {
    if (index == 0) {
        return;  // SGIs are always edge-triggered.
    }
    u32& edges = block(index / 2).edgeTriggered;
    for (unsigned field = 0; field < kInterruptsPerConfiguration; ++field) {
        const u32 bit = 1U << (index % 2 * kInterruptsPerConfiguration + field);
        edges = bitSet(value, 2 * field + 1) ? edges | bit : edges & ~bit;
    }
}

// 4.3.15
void GicDistributor::sendSgi(u32 request) {
    const unsigned id = bitField(request, 0, 4);
    const u64 self = 1U << cpu_;
    const std::array<u64, 4> receiversByFilter{bitField(request, 16, 8), ~self, self, 0};
    for (unsigned cpu = 0; cpu < gic_.cpus(); ++cpu) {
        if (bitSet(receiversByFilter[bitField(request, 24, 2)], cpu)) {
            gic_.setSgiSources(cpu, id, gic_.sgiSources(cpu, id) | self);
        }
    }
}

}  // namespace glassbox::devices
