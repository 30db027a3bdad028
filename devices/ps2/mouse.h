#pragma once

#include <array>

#include "devices/ps2/ps2_device.h"

namespace glassbox::devices {

// A three-button mouse, which shows its wheel after the IntelliMouse sequence of sample rates.
class Mouse final : public Ps2Device {
public:
    using Ps2Device::Ps2Device;

    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    struct Settings {
        std::array<u8, 3> rates{0, 0, 100};  // The latest is last.
        u8 resolution = 2;
        u8 isReporting = 0, isRemote = 0, isScaled = 0;
    };

    bool obey(u8 command) override;
    void takeParameter(u8 command, u8 value) override;
    void report() override;
    void sendPacket();

    Settings settings_;
    u8 buttons_ = 0;
    bool hasWheel_ = false;
};

}  // namespace glassbox::devices
