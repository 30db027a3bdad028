#pragma once

#include "devices/gic/interrupt_registers.h"

namespace glassbox::devices {

// A GICv2's GICD registers as one CPU sees them (IHI 0048B, 4.3).
class GicDistributor final : public GicInterruptRegisters {
public:
    GicDistributor(Gic& gic, unsigned cpu) : GicInterruptRegisters(gic, cpu) {}

    std::span<const emu::Register> registers() const override;

private:
    u32 control() const { return gic().enabledGroups(); }
    void setControl(u32 value) { gic().setEnabledGroups(value); }
    u32 type() const { return (gic().cpus() - 1) << 5 | (Gic::kBlocks - 1); }
    u32 targets(unsigned id) const;
    void setTargets(unsigned id, u32 value);
    void sendSgi(u32 request);
    u32 sgiSources(unsigned id) const { return gic().sgiSources(cpu(), id); }
    void addSgiSources(unsigned id, u32 value) { gic().setSgiSources(cpu(), id, sgiSources(id) | value); }
    void removeSgiSources(unsigned id, u32 value) { gic().setSgiSources(cpu(), id, sgiSources(id) & ~value); }
    u32 identification(unsigned index) const;
};

}  // namespace glassbox::devices
