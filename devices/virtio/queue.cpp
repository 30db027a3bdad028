#include "devices/virtio/queue.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

namespace glassbox::devices::virtio {

namespace {

constexpr u64 kDescriptorBytes = 16, kAvailableEntryBytes = 2, kUsedEntryBytes = 8;
constexpr u64 kRingIndex = 2, kRingEntries = 4, kEventBytes = 2;  // Each ring starts with its flags.
constexpr u16 kHasNext = 1, kIsWritable = 2, kIsIndirect = 4;
constexpr u16 kWantsNoInterrupt = 1;

void requireRam(const emu::DmaPort& dma, u64 address, u64 bytes, bool forWrite) {
    if (bytes != 0 && !dma.isRam(address, bytes, forWrite)) {
        throw DriverError(fmt::format("the {} bytes at {:#x} are not in RAM", bytes, address));
    }
}

template <std::size_t kBytes>
std::array<u8, kBytes> load(const emu::DmaPort& dma, u64 address) {
    std::array<u8, kBytes> fields{};
    requireRam(dma, address, kBytes, false);
    dma.read(address, fields);
    return fields;
}

u16 loadWord(const emu::DmaPort& dma, u64 address) { return littleEndian(load<2>(dma, address), 0, 2); }

void store(const emu::DmaPort& dma, u64 address, unsigned bytes, u64 value) {
    std::array<u8, sizeof(u64)> field{};
    storeLittleEndian(field, 0, bytes, value);
    requireRam(dma, address, bytes, true);
    dma.write(address, std::span{field}.first(bytes));
}

struct DescriptorTable {
    u64 address, count;
};

// 2.6.5
void follow(const emu::DmaPort& dma, DescriptorTable table, u32 index, bool allowsIndirect, Chain& chain) {
    for (u32 length = 0; length < table.count; ++length) {
        if (index >= table.count) {
            throw DriverError(fmt::format("there is no descriptor {} in a table of {}", index, table.count));
        }
        const auto fields = load<kDescriptorBytes>(dma, table.address + index * kDescriptorBytes);
        const u64 address = littleEndian(fields, 0, 8), bytes = littleEndian(fields, 8, 4);
        const u16 flags = littleEndian(fields, 12, 2);
        if ((flags & kIsIndirect) != 0) {
            if (!allowsIndirect) {
                throw DriverError("an indirect descriptor is nested, or its feature was not accepted");
            }
            if (bytes == 0 || bytes % kDescriptorBytes != 0 ||
                bytes / kDescriptorBytes > Queue::kMostIndirectEntries) {
                throw DriverError(fmt::format("a table of indirect descriptors has {} bytes", bytes));
            }
            return follow(dma, {address, bytes / kDescriptorBytes}, 0, false, chain);
        }
        const bool isWritable = (flags & kIsWritable) != 0;
        if (!isWritable && chain.writable.size() != 0) {
            throw DriverError("a readable buffer follows a writable one");
        }
        requireRam(dma, address, bytes, isWritable);
        (isWritable ? chain.writable : chain.readable).add(address, bytes);
        if ((flags & kHasNext) == 0) {
            return;
        }
        index = littleEndian(fields, 14, 2);
    }
    throw DriverError("a chain of descriptors loops");
}

}  // namespace

void Buffers::add(u64 address, u32 bytes) {
    pieces_.push_back({address, bytes});
    size_ += bytes;
}

template <typename Byte>
void Buffers::forEachPiece(u64 offset, std::span<Byte> bytes, auto visit) const {
    if (offset > size_ || bytes.size() > size_ - offset) {
        throw DriverError(fmt::format("buffers of {} bytes are too short for the request", size_));
    }
    for (auto piece = pieces_.begin(); !bytes.empty(); ++piece) {
        const u64 skipped = std::min(offset, piece->bytes);
        const u64 length = std::min<u64>(piece->bytes - skipped, bytes.size());
        visit(piece->address + skipped, bytes.first(length));
        offset -= skipped;
        bytes = bytes.subspan(length);
    }
}

void Buffers::read(u64 offset, std::span<u8> into) const {
    forEachPiece(offset, into, [this](u64 address, std::span<u8> part) { dma_.read(address, part); });
}

void Buffers::write(u64 offset, std::span<const u8> bytes) const {
    forEachPiece(offset, bytes, [this](u64 address, std::span<const u8> part) { dma_.write(address, part); });
}

Bytes Buffers::readAll(u64 mostBytes) const {
    if (size_ > mostBytes) {
        throw DriverError(fmt::format("a request holds more than {} bytes", mostBytes));
    }
    Bytes joined(size_);
    read(0, joined);
    return joined;
}

void Queue::layOutLegacy(u32 number, u32 pageBytes) {
    *this = {.size = size, .isReady = number != 0, .alignment = alignment, .pageNumber = number};
    descriptors = u64{number} * pageBytes;
    availableRing = descriptors + size * kDescriptorBytes;
    usedRing = roundUp(availableRing + kRingEntries + size * kAvailableEntryBytes + kEventBytes,
                       std::max(alignment, 1U));
}

unsigned Queue::waiting(const emu::DmaPort& dma) const {
    if (!std::has_single_bit(size) || size > kMostEntries) {
        throw DriverError(fmt::format("the queue's size {} is no power of 2 up to {}", size, kMostEntries));
    }
    const u16 count = loadWord(dma, availableRing + kRingIndex) - nextAvailable;
    if (count > size) {
        throw DriverError(fmt::format("{} requests are offered in a queue of {}", count, size));
    }
    return count;
}

Chain Queue::take(const emu::DmaPort& dma, bool allowsIndirect) {
    const u16 head =
        loadWord(dma, availableRing + kRingEntries + nextAvailable++ % size * kAvailableEntryBytes);
    Chain chain{head, Buffers{dma}, Buffers{dma}};
    follow(dma, {descriptors, size}, head, allowsIndirect, chain);
    return chain;
}

bool Queue::giveBack(const emu::DmaPort& dma, const Chain& chain, u32 bytesWritten) {
    store(dma, usedRing + kRingEntries + nextUsed % size * kUsedEntryBytes, kUsedEntryBytes,
          u64{bytesWritten} << 32 | chain.head);
    store(dma, usedRing + kRingIndex, 2, ++nextUsed);
    return (loadWord(dma, availableRing) & kWantsNoInterrupt) == 0;
}

void Queue::visitState(emu::StateVisitor& v) {
    v("size", size)("isReady", isReady)("descriptors", descriptors)("availableRing", availableRing);
    v("usedRing", usedRing)("alignment", alignment)("pageNumber", pageNumber);
    v("nextAvailable", nextAvailable)("nextUsed", nextUsed);
}

}  // namespace glassbox::devices::virtio
