#pragma once

#include "devices/ps2/ps2_device.h"

namespace glassbox::devices {

// Turns scan codes of set 2 into set 1, a byte at a time.
class ScanCodeTranslator {
public:
    // Empty for the prefix of a release, which set 1 marks in the code itself.
    std::optional<u8> translate(u8 code);

private:
    u8 isRelease_ = 0;
};

// An MF2 keyboard with scan code sets 1 and 2. Keys repeat as the host repeats them.
class Keyboard final : public Ps2Device {
public:
    using Ps2Device::Ps2Device;

    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    bool obey(u8 command) override;
    void takeParameter(u8 command, u8 value) override;
    void report() override;

    ScanCodeTranslator translator_;
    u8 codeSet_ = 2, lights_ = 0;
    bool isScanning_ = true;
};

}  // namespace glassbox::devices
