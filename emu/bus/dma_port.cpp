#include "emu/bus/dma_port.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace glassbox::emu {

namespace {

u64 distanceToDevice(const Bus::View& view, u64 address) {
    u64 distance = UINT64_MAX;
    for (const Bus::Span& span : view.devices) {
        if (span.target->takesDma()) {
            distance = std::min(distance, address - span.base < span.bytes ? 0 : span.base - address);
        }
    }
    return distance;
}

}  // namespace

void DmaPort::setEnabled(bool isEnabled) {
    if (std::exchange(isEnabled_, isEnabled) != isEnabled) {
        onChange_();
    }
}

// Each access is aligned, and at most as wide as the PCI bus.
template <typename Byte>
void DmaPort::forEachDeviceAccess(u64 address, std::span<Byte> bytes, bool forWrite, auto visit) const {
    constexpr u64 kWidest = 4;
    if (bus_.isDmaConfined() || isRam(address, bytes.size(), forWrite)) {
        return;
    }
    while (!bytes.empty()) {
        const u64 alignment = u64{1} << std::countr_zero(address | kWidest);
        u64 width = std::min<u64>(alignment, std::bit_floor(bytes.size()));
        const u64 gap = std::min<u64>(distanceToDevice(bus_.view(forWrite), address), bytes.size());
        if (width == kWidest && gap >= kWidest) {  // A guest can aim megabytes at nothing.
            width = gap / kWidest * kWidest;
        } else if (const auto hit = bus_.deviceAt(address, width, forWrite); hit && hit->target->takesDma()) {
            visit(*hit, bytes.first(width));
        }
        address += width;
        bytes = bytes.subspan(width);
    }
}

void DmaPort::read(u64 address, std::span<u8> bytes) const {
    bus_.copyFromGuest(address, bytes);
    forEachDeviceAccess(address, bytes, false, [](const Bus::DeviceHit& hit, std::span<u8> part) {
        const u64 value = hit.target->read(hit.offset, part.size());
        std::memcpy(part.data(), &value, part.size());
    });
}

void DmaPort::write(u64 address, std::span<const u8> bytes) const {
    bus_.copyToGuest(address, bytes);
    forEachDeviceAccess(address, bytes, true, [](const Bus::DeviceHit& hit, std::span<const u8> part) {
        u64 value = 0;
        std::memcpy(&value, part.data(), part.size());
        hit.target->write(hit.offset, part.size(), value);
    });
}

}  // namespace glassbox::emu
