#pragma once

#include "devices/pci/pci_function.h"
#include "emu/base/clock.h"

namespace glassbox::devices {

// The watchdog of Intel's 6300ESB I/O Controller Hub, as its BAR shows it. It counts down two stages: the end
// of the first only sets a status bit, and the end of the second raises the alarm.
class EsbWatchdog final : public emu::Device {
public:
    static constexpr u32 kBytes = 16;

    // What the function's configuration space says.
    struct Controls {
        bool isEnabled = false, runsFree = false, isFast = false, isSilent = false;

        void visitState(emu::StateVisitor& v) {
            v("isEnabled", isEnabled)("runsFree", runsFree)("isFast", isFast)("isSilent", isSilent);
        }
    };

    EsbWatchdog(emu::Clock& clock, std::function<void()> alarm)
        : clock_(clock), alarm_(std::move(alarm)), timer_(clock, [this] { endStage(); }) {}

    void setControls(const Controls& controls);

    std::span<const emu::Register> registers() const override;
    std::vector<emu::Table> decoded() const override;
    void write(u64 offset, unsigned bytes, u64 value) override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    u32 reloadStatus() const;
    void setReload(u32 value);
    void startStage(bool isSecond);
    void endStage();

    emu::Clock& clock_;
    const std::function<void()> alarm_;
    emu::Timer timer_;
    emu::Nanoseconds stageEnd_ = emu::kNever;
    Controls controls_;
    u32 firstPreload_ = 0, secondPreload_ = 0, interruptStatus_ = 0;
    u32 keysSeen_ = 0;  // Of the two that unlock the registers for one write.
    bool isInSecondStage_ = false;
    bool hasTimedOut_ = false;  // It outlasts a reset.
};

class EsbFunction final : public PciFunction {
public:
    EsbFunction(emu::Bus& bus, EsbWatchdog& watchdog);

    void write(u64 offset, unsigned bytes, u64 value) override;

private:
    EsbWatchdog& watchdog_;
};

}  // namespace glassbox::devices
