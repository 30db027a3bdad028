#include "devices/pci/ecam_host.h"

namespace glassbox::devices {

namespace {
constexpr u64 kSlotBytes = 1 << 15, kConventionalBytes = 256;
}  // namespace

// An access may not cross a 4-byte boundary.
PciFunction* EcamHost::selected(u64 offset, unsigned bytes) const {
    const bool isValid = offset % kSlotBytes < kConventionalBytes && offset % 4 + bytes <= 4;
    return isValid && offset / kSlotBytes < slots_.size() ? slots_[offset / kSlotBytes] : nullptr;
}

u64 EcamHost::peek(u64 offset, unsigned bytes) {
    PciFunction* function = selected(offset, bytes);
    return function != nullptr ? function->peek(offset % kSlotBytes, bytes) : lowMask(8 * bytes);
}

void EcamHost::write(u64 offset, unsigned bytes, u64 value) {
    if (PciFunction* function = selected(offset, bytes)) {
        function->write(offset % kSlotBytes, bytes, value);
    }
}

}  // namespace glassbox::devices
