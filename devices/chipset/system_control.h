#pragma once

#include "emu/bus/device.h"
#include "emu/bus/irq_line.h"

namespace glassbox::devices {

// PIIX's small ports: 92h (A20 and reset), CF9h (reset) and 80h (the POST code, used for delays too).
class SystemControl final : public emu::Device {
public:
    static constexpr u32 kPort92Offset = 0, kResetControlOffset = 1, kPostCodeOffset = 2;

    SystemControl(emu::IrqLine a20, std::function<void()> resetSystem)
        : a20_(std::move(a20)), resetSystem_(std::move(resetSystem)) {}

    // The keyboard controller moves the same gate: whichever wrote last decides.
    emu::IrqLine a20Input();

    std::span<const emu::Register> registers() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override {
        v("port92", port92_)("resetControl", resetControl_)("postCode", postCode_);
    }

private:
    void setPort92(u32 value);
    void setResetControl(u32 value);

    emu::IrqLine a20_;
    std::function<void()> resetSystem_;
    u32 port92_ = 0, resetControl_ = 0, postCode_ = 0;
};

}  // namespace glassbox::devices
