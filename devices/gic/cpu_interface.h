#pragma once

#include "devices/gic/priorities.h"

namespace glassbox::devices {

// One CPU's GICC registers in a GICv2 (IHI 0048B, 4.4).
class GicCpuInterface final : public GicPriorities {
public:
    GicCpuInterface(Gic& gic, unsigned cpu, emu::IrqLine irq, emu::IrqLine fiq)
        : GicPriorities(gic, cpu, std::move(irq), std::move(fiq)) {}

    std::span<const emu::Register> registers() const override;

private:
    // The aliased registers, AIAR and its kin, serve group 1 only.
    enum class View : bool { Main, Aliased };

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
};

}  // namespace glassbox::devices
