#include "devices/pci/pci_host.h"

#include <algorithm>

namespace glassbox::devices {

namespace {

constexpr u64 kData = 4, kFunctionBytes = 4096, kConventionalBytes = 256;

bool isAddressRegister(u64 offset, unsigned bytes) { return offset == 0 && bytes == 4; }

}  // namespace

bool PciHost::isFree(unsigned slot, unsigned function) const {
    return slot < kSlotCount && function < kFunctionCount &&
           space_.functions[slot * kFunctionCount + function] == nullptr;
}

bool PciHost::isEmpty(unsigned slot) const {
    const auto functions = std::span{space_.functions}.subspan(slot * kFunctionCount, kFunctionCount);
    return std::ranges::count(functions, nullptr) == kFunctionCount;
}

PciFunction* PciHost::Space::selected(u64 offset, unsigned bytes) const {
    const u64 index = offset / kFunctionBytes;
    const bool isWithin = offset % kFunctionBytes < kConventionalBytes && offset % 4 + bytes <= 4;
    return isWithin && index < functions.size() ? functions[index] : nullptr;
}

u64 PciHost::Space::peek(u64 offset, unsigned bytes) {
    PciFunction* function = selected(offset, bytes);
    return function == nullptr ? lowMask(8 * bytes) : function->peek(offset % kFunctionBytes, bytes);
}

void PciHost::Space::write(u64 offset, unsigned bytes, u64 value) {
    if (PciFunction* function = selected(offset, bytes)) {
        function->write(offset % kFunctionBytes, bytes, value);
    }
}

std::optional<u64> PciHost::target(u64 offset) const {
    if (!bitSet(address_, 31) || offset < kData) {
        return std::nullopt;
    }
    return bitField(address_, 8, 16) * kFunctionBytes + address_ % kConventionalBytes + offset - kData;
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
