#pragma once

#include "devices/gic/gic.h"

namespace glassbox::devices {

// The registers with a field for each interrupt, which distributors and redistributors lay out alike. All
// their state is in the Gic.
class GicInterruptRegisters : public emu::Device {
protected:
    // With no CPU, the fields of SGIs and PPIs read as zero and ignore writes.
    GicInterruptRegisters(Gic& gic, std::optional<unsigned> cpu) : gic_(gic), cpu_(cpu) {}

    // Adds them to a table, for so many blocks of interrupts, in a frame that starts at `base`.
    static std::vector<emu::Register> withInterruptRows(u32 base, unsigned blocks,
                                                        std::vector<emu::Register> rows);

    Gic& gic() const { return gic_; }
    unsigned cpu() const { return cpu_.value_or(0); }
    Gic::Block& block(unsigned index) const;
    void announce() { gic_.announceChange(); }

private:
    using Bitmap = u32 Gic::Block::*;

    u32 changeableBits(Bitmap bitmap, unsigned index) const;
    template <Bitmap bitmap>
    u32 bits(unsigned index) const;
    template <Bitmap bitmap>
    void setBits(unsigned index, u32 value);
    template <Bitmap bitmap>
    void clearBits(unsigned index, u32 value);

    void setGroups(unsigned index, u32 value) { block(index).inGroup1 = value; }
    u32 pending(unsigned index) const { return block(index).pending(); }
    u32 priority(unsigned id) const { return block(id / 32).priorities[id % 32]; }
    void setPriority(unsigned id, u32 value) { block(id / 32).priorities[id % 32] = value; }
    u32 configuration(unsigned index) const;
    void setConfiguration(unsigned index, u32 value);

    Gic& gic_;
    const std::optional<unsigned> cpu_;
    mutable Gic::Block nowhere_;
};

}  // namespace glassbox::devices
