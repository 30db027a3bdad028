#include "devices/pci/pci_host.h"

namespace glassbox::devices {

namespace {

constexpr u64 kData = 4;

bool isAddressRegister(u64 offset, unsigned bytes) { return offset == 0 && bytes == 4; }

}  // namespace

std::optional<u64> PciHost::target(u64 offset) const {
    if (!bitSet(address_, 31) || offset < kData) {
        return std::nullopt;
    }
    return bitField(address_, 8, 16) * PciConfigSpace::kFunctionBytes + bitField(address_, 0, 8) + offset -
           kData;
}

u64 PciHost::read(u64 offset, unsigned bytes) {
    const std::optional<u64> within = target(offset);
    return within ? space_.read(*within, bytes) : peek(offset, bytes);
}

u64 PciHost::peek(u64 offset, unsigned bytes) {
    if (const std::optional<u64> within = target(offset)) {
        return space_.peek(*within, bytes);
    }
    return isAddressRegister(offset, bytes) ? address_ : lowMask(8 * bytes);
}

void PciHost::write(u64 offset, unsigned bytes, u64 value) {
    if (isAddressRegister(offset, bytes)) {
        address_ = value & 0x80ff'fffc;
    } else if (const std::optional<u64> within = target(offset)) {
        space_.write(*within, bytes, value);
    }
}

}  // namespace glassbox::devices
