#pragma once

#include "devices/gic/gic.h"

namespace glassbox::devices {

// The GICD registers as one CPU sees them (IHI 0048B, 4.3). All their state is in the Gic.
class GicDistributor final : public emu::Device {
public:
    GicDistributor(Gic& gic, unsigned cpu) : gic_(gic), cpu_(cpu) {}

    std::span<const emu::Register> registers() const override;

private:
    using Bitmap = u32 Gic::Block::*;

    Gic::Block& block(unsigned index) const { return gic_.block(cpu_, index); }

    template <Bitmap bitmap>
    u32 bits(unsigned index) const;
    template <Bitmap bitmap>
    void setBits(unsigned index, u32 value);
    template <Bitmap bitmap>
    void clearBits(unsigned index, u32 value);

    u32 control() const { return gic_.enabledGroups(); }
    void setControl(u32 value) { gic_.setEnabledGroups(value); }
    u32 type() const { return (gic_.cpus() - 1) << 5 | (Gic::kBlocks - 1); }
    void setGroups(unsigned index, u32 value) { block(index).inGroup1 = value; }
    u32 pending(unsigned index) const { return block(index).pending(); }
    u32 priority(unsigned id) const { return block(id / 32).priorities[id % 32]; }
    void setPriority(unsigned id, u32 value) { block(id / 32).priorities[id % 32] = value; }
    u32 targets(unsigned id) const;
    void setTargets(unsigned id, u32 value);
    u32 configuration(unsigned index) const;
    void setConfiguration(unsigned index, u32 value);
    void sendSgi(u32 request);
    u32 sgiSources(unsigned id) const { return gic_.sgiSources(cpu_, id); }
    void addSgiSources(unsigned id, u32 value) { gic_.setSgiSources(cpu_, id, sgiSources(id) | value); }
    void removeSgiSources(unsigned id, u32 value) { gic_.setSgiSources(cpu_, id, sgiSources(id) & ~value); }
    u32 identification(unsigned index) const;
    void announce() { gic_.announceChange(); }

    Gic& gic_;
    unsigned cpu_;
};

}  // namespace glassbox::devices
