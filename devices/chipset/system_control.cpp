#include "devices/chipset/system_control.h"

#include <array>

namespace glassbox::devices {

namespace {
constexpr u32 kFastReset = 1 << 0, kA20 = 1 << 1;
constexpr u32 kHardReset = 1 << 1, kResetNow = 1 << 2;
}  // namespace

std::span<const emu::Register> SystemControl::registers() const {
    using namespace emu;
    static const std::array kRegisters{
        readWrite(kPort92Offset, "P92", &SystemControl::port92_, &SystemControl::setPort92).wide(1),
        readWrite(kResetControlOffset, "RC", &SystemControl::resetControl_, &SystemControl::setResetControl)
            .wide(1),
        readWrite(kPostCodeOffset, "POST", &SystemControl::postCode_).wide(1),
    };
    return kRegisters;
}

void SystemControl::reset() {
    resetControl_ = postCode_ = 0;
    setPort92(kA20);
}

emu::IrqLine SystemControl::a20Input() {
    return emu::IrqLine{[this](bool isOpen) { setPort92(isOpen ? kA20 : 0); }};
}

void SystemControl::setPort92(u32 value) {
    port92_ = value & kA20;
    a20_.set(port92_ != 0);
    if ((value & kFastReset) != 0) {
        resetSystem_();
    }
}

void SystemControl::setResetControl(u32 value) {
    resetControl_ = value & kHardReset;
    if ((value & kResetNow) != 0) {
        resetSystem_();
    }
}

}  // namespace glassbox::devices
