#pragma once

#include <algorithm>
#include <memory>

#include "devices/bytes.h"
#include "emu/io/disk.h"

namespace glassbox::devices {

class Workshop;

// A disk as a controller addresses it: in blocks, which the guest may discard.
class BlockStore {
public:
    static constexpr u32 kSectorBytes = 512;
    // Drivers cut a request into pages, and the host is far faster with large parts.
    static constexpr u64 kPartBytes = 256 << 10;

    BlockStore(std::shared_ptr<emu::Disk> disk, bool takesDiscards, u32 blockBytes = kSectorBytes,
               u32 physicalBytes = kSectorBytes)
        : disk_(std::move(disk)),
          takesDiscards_(takesDiscards),
          blockBytes_(blockBytes),
          physicalBytes_(physicalBytes) {}
    // The drive of the device that is being made.
    static BlockStore open(Workshop& shop);

    emu::Disk& disk() const { return *disk_; }
    u32 blockBytes() const { return blockBytes_; }
    // How many blocks the guest had best write at once.
    u32 blocksInPhysical() const { return std::max(physicalBytes_ / blockBytes_, 1U); }
    u64 blockCount() const { return roundUp(disk_->size(), blockBytes_) / blockBytes_; }
    bool holds(u64 first, u64 count) const { return first <= blockCount() && count <= blockCount() - first; }
    // If it does, discarded blocks read as zeros. Otherwise they stay as they were.
    bool takesDiscards() const { return takesDiscards_; }

    // These take blocks that it holds, and return false if the host fails.
    bool discard(u64 first, u64 count) const { return !takesDiscards_ || writeZeros(first, count, true); }
    bool writeZeros(u64 first, u64 count, bool mayDiscard) const;

private:
    std::shared_ptr<emu::Disk> disk_;
    bool takesDiscards_;
    u32 blockBytes_, physicalBytes_;
};

}  // namespace glassbox::devices
