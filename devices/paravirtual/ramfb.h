#pragma once

#include "devices/paravirtual/fw_cfg.h"
#include "emu/io/display.h"

namespace glassbox::devices {

// A screen that shows a part of the guest's RAM, which the guest names by writing fw_cfg's file etc/ramfb.
class Ramfb final : public emu::Device, public emu::Display {
public:
    static constexpr unsigned kSettingsBytes = 28;

    Ramfb(const emu::Bus& bus, FwCfg& fwCfg, const emu::Display* former = nullptr)
        : bus_(bus), former_(former) {
        fwCfg.addWritableFile("etc/ramfb", settings_);
    }

    // While the settings make no sense, it shows the screen that the machine had before it, or else black.
    emu::Picture capture() const override;
    void reset() override { settings_ = {}; }
    void visitState(emu::StateVisitor& v) override { v("settings", settings_); }

private:
    const emu::Bus& bus_;
    const emu::Display* former_;
    std::array<u8, kSettingsBytes> settings_{};
};

}  // namespace glassbox::devices
