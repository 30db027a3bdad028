#pragma once

#include "devices/gic/gic.h"

namespace glassbox::devices {

// One CPU's GICC registers (IHI 0048B, 4.4), with all 8 bits of priority.
class GicCpuInterface final : public emu::Device {
public:
    GicCpuInterface(Gic& gic, unsigned cpu, emu::IrqLine irq, emu::IrqLine fiq);

    std::span<const emu::Register> registers() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    // The aliased registers, AIAR and its kin, serve group 1 only.
    enum class View : bool { Main, Aliased };
    static constexpr unsigned kPriorityWords = 4;

    u32 groupPriority(const Gic::Pending& interrupt) const;
    u32 runningPriority() const;
    std::optional<Gic::Pending> forwarded() const;
    std::optional<Gic::Pending> signalled() const;
    u32 idInView(View view, const std::optional<Gic::Pending>& interrupt) const;

    template <View view>
    u32 signalledId() const {
        return idInView(view, signalled());
    }
    template <View view>
    u32 forwardedId() const {
        return idInView(view, forwarded());
    }
    template <View view>
    void acknowledge();
    void endInterrupt(u32 id);
    void deactivate(u32 id);
    void dropPriority();
    void setGroup1BinaryPoint(u32 value);

    template <unsigned group>
    u32 activePriorities(unsigned index) const {
        return activePriorities_[group][index];
    }
    template <unsigned group>
    void setActivePriorities(unsigned index, u32 value) {
        activePriorities_[group][index] = value;
    }

    void driveLines();

    Gic& gic_;
    unsigned cpu_;
    emu::IrqLine irq_, fiq_;
    u32 control_ = 0, priorityMask_ = 0, binaryPoint_ = 0, group1BinaryPoint_ = 1;
    // For each group, bit N says that an interrupt with group priority 2N has not yet had its priority drop.
    std::array<std::array<u32, kPriorityWords>, 2> activePriorities_{};
};

}  // namespace glassbox::devices
