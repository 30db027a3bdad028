#include "devices/pci/pci_host.h"

namespace glassbox::devices {

namespace {

constexpr u64 kData = 4;

bool isAddressRegister(u64 offset, unsigned bytes) { return offset == 0 && bytes == 4; }

}  // namespace

PciFunction* PciHost::selected(u64 offset, unsigned bytes) const {
    const bool isOnBus = bitSet(address_, 31) && bitField(address_, 16, 8) == 0;
    return isOnBus && offset >= kData && offset + bytes <= kPortCount ? functions_[bitField(address_, 8, 8)]
                                                                      : nullptr;
}

u64 PciHost::peek(u64 offset, unsigned bytes) {
    if (PciFunction* function = selected(offset, bytes)) {
        return function->peek(configOffset(offset), bytes);
    }
    return isAddressRegister(offset, bytes) ? address_ : lowMask(8 * bytes);
}

void PciHost::write(u64 offset, unsigned bytes, u64 value) {
    if (isAddressRegister(offset, bytes)) {
        address_ = value & 0x80ff'fffc;
    } else if (PciFunction* function = selected(offset, bytes)) {
        function->write(configOffset(offset), bytes, value);
    }
}

}  // namespace glassbox::devices
