#pragma once

#include "devices/gic/priorities.h"

namespace glassbox::devices {

// One CPU's ICC registers in a GICv3 (IHI 0069, 12.2). They are on no bus: the CPU reaches each with an
// 8-byte access at the offset that its encoding gives.
class GicSystemRegisters final : public GicPriorities {
public:
    static constexpr u32 offsetOf(unsigned crm, unsigned op2) { return 8 * (8 * crm + op2); }

    GicSystemRegisters(Gic& gic, unsigned cpu, emu::IrqLine irq, emu::IrqLine fiq)
        : GicPriorities(gic, cpu, std::move(irq), std::move(fiq)) {}

    std::span<const emu::Register> registers() const override;
    void write(u64 offset, unsigned bytes, u64 value) override;
    void reset() override;

private:
    static u32 idInGroup(unsigned group, const std::optional<Gic::Pending>& interrupt) {
        return interrupt && interrupt->group == group ? interrupt->id : kSpurious;
    }
    template <unsigned group>
    u32 signalledId() const {
        return idInGroup(group, signalled());
    }
    template <unsigned group>
    u32 forwardedId() const {
        return idInGroup(group, forwarded());
    }
    template <unsigned group>
    void acknowledge();
    template <unsigned group>
    u32 enable() const {
        return bitField(control_, group, 1);
    }
    template <unsigned group>
    void setEnable(u32 value) {
        setControlBit(1U << group, value != 0);
    }

    u32 control() const;
    void setControl(u32 value);
    void setControlBit(u32 bit, bool value);
    u32 secondBinaryPoint() const;
    void setSecondBinaryPoint(u32 value);
    u32 systemRegisterEnable() const { return 0b111; }  // There is no other way in, and no bypass.
    void ignore(u32) {}
    void sendSgi(u64 request, bool reachesGroup1);
};

}  // namespace glassbox::devices
