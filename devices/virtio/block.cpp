#include "devices/virtio/block.h"

#include <algorithm>
#include <array>

namespace glassbox::devices::virtio {

namespace {

constexpr u64 kHasSegmentLimit = 1 << 2, kHasGeometry = 1 << 4, kIsReadOnly = 1 << 5, kHasBlockSize = 1 << 6,
              kHasCacheSwitch = 1 << 11, kHasDiscard = 1 << 13, kHasWriteZeros = 1 << 14;
constexpr u64 kWritebackField = 32;
constexpr u32 kRead = 0, kWrite = 1, kFlush = 4, kLegacyFlush = 5, kGetId = 8, kDiscard = 11,
              kWriteZeros = 13;
constexpr u64 kRangeBytes = 16, kMostRanges = 16;
constexpr u64 kHeaderBytes = 16;
constexpr u64 kMostBytesPerRequest = 1 << 30;  // EDK2's driver goes that far.
constexpr u64 kBytesPerAccess = 16 << 20;      // Past this, the rest of the queue waits for the next.

}  // namespace

Block::Block(emu::Bus& bus, emu::Clock& clock, BlockStore store, std::string serial, bool isRevision2)
    : Function(bus, Id::Block, 1,
               kHasSegmentLimit | kHasGeometry | kHasBlockSize | kHasFlush |
                   (isRevision2 ? 0 : kHasCacheSwitch | kHasDiscard | kHasWriteZeros) |
                   (store.disk().isReadOnly() ? kIsReadOnly : 0)),
      clock_(clock),
      store_(std::move(store)),
      disk_(store_.disk()),
      serial_(std::move(serial)),
      isRevision2_(isRevision2),
      access_(clock, [this] { finishAccess(); }) {}

// 5.2.4. A request's header and its status each take a descriptor.
Bytes Block::configuration() const {
    constexpr u64 kHeads = 16, kSectorsPerTrack = 63;
    const u64 cylinders = std::clamp<u64>(sectorCount() / (kHeads * kSectorsPerTrack), 2, 16383);
    Bytes fields;
    fields.le(8, sectorCount()).le(4, 0).le(4, Queue::kMostEntries - 2);
    fields.le(2, cylinders).le(1, kHeads).le(1, kSectorsPerTrack).le(4, kSectorBytes);
    if (!isRevision2_) {  // 5.2.5.2: it starts off for a driver that cannot flush.
        const bool cannotFlush = hasAccepted(kHasCacheSwitch) && !hasAccepted(kHasFlush);
        fields.zeros(kWritebackField - fields.size()).le(4, isCacheOn_ && !cannotFlush ? 1 : 0);
        // The limits of a discard and its alignment, then those of a write of zeros.
        fields.le(4, kMostBytesPerRequest / kSectorBytes).le(4, kMostRanges).le(4, 1);
        fields.le(4, kMostBytesPerRequest / kSectorBytes)
            .le(4, kMostRanges)
            .le(4, store_.takesDiscards() ? 1 : 0);
    }
    return fields;
}

// A flush that fails here fails again with the next write.
void Block::configure(u64 offset, u8 value) {
    if (isRevision2_ || offset != kWritebackField) {
        return Function::configure(offset, value);
    }
    isCacheOn_ = value != 0;
    if (!isCacheOn_) {
        disk_.flush();
    }
}

void Block::visitState(emu::StateVisitor& v) {
    Function::visitState(v);
    v("access", access_);
    if (!isRevision2_) {
        v("isCacheOn", isCacheOn_);
    }
}

void Block::restart() {
    Function::restart();
    access_.cancel();
    isCacheOn_ = true;
}

void Block::onNotify(unsigned /*index*/) {
    access_.fireAt(std::min(access_.deadline(), clock_.now() + kAccessTime));
}

void Block::finishAccess() {
    bytesMoved_ = 0;
    if (drain(0)) {
        onNotify(0);
    }
}

bool Block::isReadyFor(unsigned /*index*/) const { return bytesMoved_ < kBytesPerAccess; }

// 5.2.6
u32 Block::serve(unsigned /*index*/, const Chain& chain) {
    if (chain.writable.size() == 0) {
        throw DriverError("a request has no room for its status");
    }
    const auto [status, filledBytes] = execute(chain);
    const u64 statusOffset = chain.writable.size() - 1;
    chain.writable.write(statusOffset, std::array{static_cast<u8>(status)});
    return filledBytes == statusOffset ? filledBytes + 1 : filledBytes;  // 2.6.8.2: the length covers no gap.
}

Block::Outcome Block::execute(const Chain& chain) {
    std::array<u8, kHeaderBytes> header{};
    chain.readable.read(0, header);
    const u64 sector = littleEndian(header, 8, 8), start = sector * kSectorBytes;
    const u64 room = chain.writable.size() - 1;
    const auto statusOf = [](bool succeeded) { return succeeded ? Status::Ok : Status::IoError; };
    const auto fetch = [&](u64 done, std::span<u8> part) {
        const bool succeeded = disk_.read(start + done, part);
        if (succeeded) {
            chain.writable.write(done, part);
        }
        return succeeded;
    };
    const auto store = [&](u64 done, std::span<u8> part) {
        chain.readable.read(kHeaderBytes + done, part);
        return disk_.write(start + done, part);
    };
    switch (littleEndian(header, 0, 4)) {
        case kRead:
            return transfer(sector, room, fetch) ? Outcome{Status::Ok, room} : Outcome{Status::IoError};
        case kWrite:
            return {statusOf(!disk_.isReadOnly() &&
                             transfer(sector, chain.readable.size() - kHeaderBytes, store) && settle())};
        case kDiscard: return {clear(chain.readable, true)};
        case kWriteZeros: return {clear(chain.readable, false)};
        case kFlush: return {statusOf(disk_.flush())};
        case kLegacyFlush:  // 5.2.6.3
            return {hasAccepted(kVersion1) ? Status::Unsupported : statusOf(disk_.flush())};
        case kGetId: {
            const Bytes id = Bytes{}.text(serial_, std::min(room, kSerialBytes));
            chain.writable.write(0, id);
            return {Status::Ok, id.size()};
        }
        default: return {Status::Unsupported};
    }
}

// 5.2.6.2
Block::Status Block::clear(const Buffers& request, bool isDiscard) {
    constexpr u32 kMayDiscard = 1;
    const u64 bytes = request.size() - kHeaderBytes;
    if (!hasAccepted(isDiscard ? kHasDiscard : kHasWriteZeros) || isRevision2_ || bytes % kRangeBytes != 0 ||
        bytes > kMostRanges * kRangeBytes) {
        return Status::Unsupported;
    }
    for (u64 at = kHeaderBytes; at < request.size(); at += kRangeBytes) {
        std::array<u8, kRangeBytes> range{};
        request.read(at, range);
        const u64 first = littleEndian(range, 0, 8), count = littleEndian(range, 8, 4),
                  flags = littleEndian(range, 12, 4);
        if (flags > (isDiscard ? 0 : kMayDiscard)) {
            return Status::Unsupported;
        }
        if (disk_.isReadOnly() || !store_.holds(first, count) ||
            count > kMostBytesPerRequest / kSectorBytes ||
            !(isDiscard ? store_.discard(first, count)
                        : store_.writeZeros(first, count, flags == kMayDiscard))) {
            return Status::IoError;
        }
        bytesMoved_ += count * kSectorBytes;
    }
    return settle() ? Status::Ok : Status::IoError;
}

bool Block::transfer(u64 sector, u64 bytes, const std::function<bool(u64, std::span<u8>)>& move) {
    if (bytes % kSectorBytes != 0 || bytes > kMostBytesPerRequest ||
        !store_.holds(sector, bytes / kSectorBytes)) {
        log().error("the disk has no {} bytes at sector {}", bytes, sector);
        return false;
    }
    bytesMoved_ += bytes;
    scratch_.resize(BlockStore::kPartBytes);
    for (u64 done = 0; done < bytes; done += BlockStore::kPartBytes) {
        if (!move(done, std::span{scratch_}.first(std::min(bytes - done, BlockStore::kPartBytes)))) {
            return false;
        }
    }
    return true;
}

}  // namespace glassbox::devices::virtio
