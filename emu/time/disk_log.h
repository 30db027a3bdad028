#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "emu/io/disk.h"

namespace glassbox::emu {

class PresentKeeper;

// The writes to a machine's disks, each with what it covered, so that they can be undone and done again.
class DiskLog {
public:
    // What to give the machine in place of the disk. If its writes last, they must pass through the `keeper`.
    std::shared_ptr<Disk> watch(std::shared_ptr<Disk> disk, PresentKeeper* keeper);

    // Until then, writes only pass through.
    void begin() { hasBegun_ = true; }

    // The count of writes that are in effect.
    u64 position() const { return position_; }
    // Throws InputError if the host fails.
    void moveTo(u64 position);
    void forgetBefore(u64 position);
    void forgetFuture();
    u64 bytes() const { return bytes_; }

private:
    class WatchedDisk;
    struct Write {
        WatchedDisk* disk;
        u64 offset;
        std::vector<u8> other;  // What the disk does not hold there at present.
    };

    bool write(WatchedDisk& disk, u64 offset, std::span<const u8> bytes);

    std::vector<std::shared_ptr<WatchedDisk>> disks_;
    std::deque<Write> writes_;
    u64 first_ = 0, position_ = 0;
    u64 bytes_ = 0;
    bool hasBegun_ = false;
};

}  // namespace glassbox::emu
