#pragma once

#include <map>
#include <set>
#include <vector>

#include "emu/io/disk_filter.h"

namespace glassbox::emu {

// Copies of a disk's contents, in memory. They hold only the blocks that have been written since the first
// was taken, and until then it does nothing. The disk beneath always holds what the guest sees.
class BlockKeeper final : public DiskFilter {
public:
    static constexpr u64 kBlockBytes = 4096;
    using Blocks = std::map<u64, std::shared_ptr<const std::vector<u8>>>;  // By their offsets.
    using Copy = std::shared_ptr<const Blocks>;

    using DiskFilter::DiskFilter;

    // Both throw InputError if the host fails.
    Copy take();
    void putBack(const Copy& copy);

    // The offsets of those that have been read since forgetReads().
    const std::set<u64>& blocksRead() const { return read_; }
    void forgetReads() { read_.clear(); }

    bool read(u64 offset, std::span<u8> into) override;
    bool write(u64 offset, std::span<const u8> bytes) override;
    bool zero(u64 offset, u64 bytes, Room room) override;

private:
    // Null if it cannot be read.
    Blocks::mapped_type readBlock(u64 offset);

    Copy base_;  // How the disk differs from `originals_`, but for the written blocks.
    Blocks originals_;
    std::set<u64> written_, read_;
};

}  // namespace glassbox::emu
