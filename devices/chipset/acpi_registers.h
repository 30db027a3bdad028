#pragma once

#include "emu/base/clock.h"
#include "emu/bus/device.h"
#include "emu/bus/irq_line.h"
#include "emu/io/input_queue.h"

namespace glassbox::devices {

// ACPI's fixed registers as the 82371AB (PIIX4) has them, and its two APM ports. The only sleep state is off.
class AcpiRegisters final : public emu::Device {
public:
    static constexpr u32 kEventOffset = 0, kControlOffset = 4, kTimerOffset = 8, kPortCount = 0x40;
    static constexpr u32 kApmOffset = kPortCount;
    static constexpr u8 kEnableCommand = 0xf1, kDisableCommand = 0xf0;
    static constexpr u8 kSoftOff = 0;  // SLP_TYP

    AcpiRegisters(emu::Clock& clock, emu::IrqLine sci, std::function<void()> powerOff);

    // For a write to APMC, other than of the two commands above, which need no firmware here.
    void onApmCommand(std::function<void()> listener) { commanded_ = std::move(listener); }

    void addPowerButton(emu::InputQueue& inputs);

    std::span<const emu::Register> registers() const override;
    emu::AccessCost costOf(u64 offset, bool isStore) const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    u32 timer() const;
    u32 status() const;
    void clearStatus(u32 bits);
    void obeyControl();
    void obeyApmCommand();
    void driveLine();

    emu::Clock& clock_;
    emu::IrqLine sci_;
    std::function<void()> powerOff_, commanded_ = [] {};
    emu::Timer carry_;
    emu::Nanoseconds nextCarry_{0};  // From then on the timer's status bit is set.
    u32 enabled_ = 0, control_ = 0, apmCommand_ = 0, apmStatus_ = 0;
    bool hasButton_ = false, isPressed_ = false;
};

// Is told the first port of those registers, or 0 while they are closed.
using OnAcpiMove = std::function<void(u16 port)>;

}  // namespace glassbox::devices
