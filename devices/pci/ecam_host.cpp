#include "devices/pci/ecam_host.h"

namespace glassbox::devices {

namespace {
constexpr u64 kFunctionBytes = 1 << 12, kSlotBytes = 1 << 15, kConventionalBytes = 256;
}  // namespace

void EcamHost::plug(unsigned slot, unsigned function, PciFunction& device) {
    slots_.at(slot).at(function) = &device;
    device.allowBaseZero();
    if (device.interruptPin() == 0) {
        return;
    }
    device.connectInterrupt(
        emu::IrqLine{[this, slot, function, line = lineOf(slot, device.interruptPin())](bool level) {
            u8& functions = raised_[line][slot];
            functions = (functions & ~(1U << function)) | (level ? 1U << function : 0);
            lines_[line].set(raised_[line] != std::array<u8, kSlots>{});
        }});
}

// An access may not cross a 4-byte boundary.
PciFunction* EcamHost::selected(u64 offset, unsigned bytes) const {
    const bool isValid = offset % kFunctionBytes < kConventionalBytes && offset % 4 + bytes <= 4;
    return isValid && offset / kSlotBytes < slots_.size()
               ? slots_[offset / kSlotBytes][offset / kFunctionBytes % kFunctions]
               : nullptr;
}

u64 EcamHost::peek(u64 offset, unsigned bytes) {
    PciFunction* function = selected(offset, bytes);
    return function != nullptr ? function->peek(offset % kFunctionBytes, bytes) : lowMask(8 * bytes);
}

void EcamHost::write(u64 offset, unsigned bytes, u64 value) {
    if (PciFunction* function = selected(offset, bytes)) {
        function->write(offset % kFunctionBytes, bytes, value);
    }
}

}  // namespace glassbox::devices
