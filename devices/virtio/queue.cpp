#include "devices/virtio/queue.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "devices/bytes.h"

namespace glassbox::devices::virtio {

namespace {

constexpr u64 kDescriptorBytes = 16, kAvailableEntryBytes = 2, kUsedEntryBytes = 8;
constexpr u64 kRingIndex = 2, kRingEntries = 4, kEventBytes = 2;  // Each ring starts with its flags.
constexpr u16 kHasNext = 1, kIsWritable = 2, kIsIndirect = 4;
constexpr u16 kWantsNoInterrupt = 1;

void requireRam(const emu::Bus& bus, u64 address, u64 bytes, bool forWrite) {
    if (bytes != 0 && !bus.ramOffset(address, bytes, forWrite)) {
        throw DriverError(fmt::format("the {} bytes at {:#x} are not in RAM", bytes, address));
    }
}

u64 load(const emu::Bus& bus, u64 address, unsigned bytes) {
    std::array<u8, sizeof(u64)> field{};
    requireRam(bus, address, bytes, false);
    bus.copyFromGuest(address, std::span{field}.first(bytes));
    return littleEndian(field, 0, bytes);
}

void store(emu::Bus& bus, u64 address, const Bytes& fields) {
    requireRam(bus, address, fields.size(), true);
    bus.copyToGuest(address, fields);
}

}  // namespace

std::vector<u8> Chain::read(const emu::Bus& bus, u64 mostBytes) const {
    std::vector<u8> joined;
    for (const Buffer& buffer : readable) {
        if (buffer.bytes > mostBytes - joined.size()) {
            throw DriverError(fmt::format("a request holds more than {} bytes", mostBytes));
        }
        joined.resize(joined.size() + buffer.bytes);
        bus.copyFromGuest(buffer.address, std::span{joined}.last(buffer.bytes));
    }
    return joined;
}

void Queue::layOutLegacy(u64 address, u32 alignment) {
    descriptors = address;
    availableRing = descriptors + size * kDescriptorBytes;
    usedRing = roundUp(availableRing + kRingEntries + size * kAvailableEntryBytes + kEventBytes,
                       std::max(alignment, 1U));
}

void Queue::checkSize() const {
    if (!std::has_single_bit(size) || size > kMostEntries) {
        throw DriverError(fmt::format("the queue's size {} is no power of 2 up to {}", size, kMostEntries));
    }
}

std::vector<Chain> Queue::takeAll(const emu::Bus& bus) {
    checkSize();
    const u16 end = load(bus, availableRing + kRingIndex, 2);
    if (const u16 count = end - nextAvailable; count > size) {
        throw DriverError(fmt::format("{} requests are offered in a queue of {}", count, size));
    }
    std::vector<Chain> chains;
    for (; nextAvailable != end; ++nextAvailable) {
        const u64 entry = availableRing + kRingEntries + nextAvailable % size * kAvailableEntryBytes;
        chains.push_back(follow(bus, load(bus, entry, kAvailableEntryBytes)));
    }
    return chains;
}

// 2.6.5
Chain Queue::follow(const emu::Bus& bus, u16 head) const {
    Chain chain{head};
    for (u32 index = head, length = 0; length < size; ++length) {
        if (index >= size) {
            throw DriverError(fmt::format("there is no descriptor {} in a queue of {}", index, size));
        }
        const u64 descriptor = descriptors + index * kDescriptorBytes;
        const Chain::Buffer buffer{load(bus, descriptor, 8), static_cast<u32>(load(bus, descriptor + 8, 4))};
        const u16 flags = load(bus, descriptor + 12, 2);
        const bool isWritable = (flags & kIsWritable) != 0;
        if ((flags & kIsIndirect) != 0) {
            throw DriverError("indirect descriptors were not offered");
        }
        if (!isWritable && !chain.writable.empty()) {
            throw DriverError("a readable buffer follows a writable one");
        }
        requireRam(bus, buffer.address, buffer.bytes, isWritable);
        (isWritable ? chain.writable : chain.readable).push_back(buffer);
        if ((flags & kHasNext) == 0) {
            return chain;
        }
        index = load(bus, descriptor + 14, 2);
    }
    throw DriverError("a chain of descriptors loops");
}

bool Queue::giveBack(emu::Bus& bus, const Chain& chain, u32 bytesWritten) {
    checkSize();
    store(bus, usedRing + kRingEntries + nextUsed % size * kUsedEntryBytes,
          Bytes{}.le(4, chain.head).le(4, bytesWritten));
    store(bus, usedRing + kRingIndex, Bytes{}.le(2, ++nextUsed));
    return (load(bus, availableRing, 2) & kWantsNoInterrupt) == 0;
}

void Queue::visitState(emu::StateVisitor& v) {
    v("size", size)("isReady", isReady)("descriptors", descriptors)("availableRing", availableRing);
    v("usedRing", usedRing)("nextAvailable", nextAvailable)("nextUsed", nextUsed);
}

}  // namespace glassbox::devices::virtio
