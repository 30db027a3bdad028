#pragma once

#include "emu/bus/device.h"
#include "emu/bus/irq_line.h"

namespace glassbox::devices {

// The south bridge's logic for x87 errors (Intel SDM vol. 1, D.2.1.2). FERR# raises IRQ 13. A write to port
// F0h then lowers that, and asserts IGNNE# until FERR# falls.
//
// The bridges have a bit that enables this, which a board's own BIOS sets. SeaBIOS does not, so it is
// ignored.
class CoprocessorError final : public emu::Device {
public:
    static constexpr unsigned kIrq = 13, kPort = 0xf0;

    CoprocessorError(emu::IrqLine irq, emu::IrqLine ignore)
        : irq_(std::move(irq)), ignore_(std::move(ignore)) {}

    // The FERR# pins of all CPUs share one wire.
    emu::IrqLine errorInput(unsigned cpu);

    std::span<const emu::Register> registers() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override { v("errors", errors_)("isIgnoring", isIgnoring_); }

private:
    u32 floatingBus() const { return UINT8_MAX; }
    void acknowledge(u32 value);
    void driveLines();

    emu::IrqLine irq_, ignore_;
    u32 errors_ = 0;  // A bit for each CPU.
    bool isIgnoring_ = false;
};

}  // namespace glassbox::devices
