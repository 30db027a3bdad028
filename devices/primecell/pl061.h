#pragma once

#include <array>

#include "emu/bus/device.h"
#include "emu/bus/irq_line.h"

namespace glassbox::devices {

// Arm PL061 GPIO (DDI 0190). A pin that is an input is low unless something drives it.
class Pl061 final : public emu::Device {
public:
    using Outputs = std::array<emu::IrqLine, 8>;

    Pl061(Outputs outputs, emu::IrqLine irq) : outputs_(std::move(outputs)), irq_(std::move(irq)) {}

    void setInput(unsigned pin, bool isHigh);

    std::span<const emu::Register> registers() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    u32 pins() const { return (data_ & isOutput_) | (inputs_ & ~isOutput_); }
    // The address of an access says which pins it is for.
    u32 data(unsigned mask) const { return pins() & mask; }
    u32 rawStatus() const;
    u32 maskedStatus() const { return rawStatus() & enabled_; }
    u32 identification(unsigned index) const;

    void setData(unsigned mask, u32 value);
    void setDirections(u32 value) { drivePins(data_, value); }
    void clearEdges(u32 bits) { edges_ &= ~bits; }
    void drivePins(u32 data, u32 isOutput);
    void noteChangesSince(u32 oldPins);
    void driveLine() { irq_.set(maskedStatus() != 0); }

    Outputs outputs_;
    emu::IrqLine irq_;
    u32 data_ = 0, isOutput_ = 0, sensesLevel_ = 0, sensesBothEdges_ = 0, sensesHigh_ = 0, enabled_ = 0;
    u32 edges_ = 0, alternateFunctions_ = 0;
    u32 inputs_ = 0;
};

}  // namespace glassbox::devices
