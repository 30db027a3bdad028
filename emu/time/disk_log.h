#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "emu/disk.h"

namespace glassbox::emu {

// The writes to a machine's disks, each with what it covered, so that they can be undone and done again.
class DiskLog {
public:
    // What to give the machine in place of the disk.
    std::shared_ptr<Disk> watch(std::shared_ptr<Disk> disk);

    // The count of writes that are in effect.
    u64 position() const { return position_; }
    // One write at a time, so that an image is always as it once was. Throws InputError if the host fails.
    void moveTo(u64 position);
    void forgetBefore(u64 position);
    void forgetFuture();
    u64 bytes() const { return bytes_; }

private:
    class WatchedDisk;
    struct Write {
        Disk* disk;
        u64 offset;
        std::vector<u8> other;  // What the disk does not hold there at present.
    };

    bool write(Disk& disk, u64 offset, std::span<const u8> bytes);
    static void flip(Write& write);

    std::deque<Write> writes_;
    u64 first_ = 0, position_ = 0;
    u64 bytes_ = 0;
};

}  // namespace glassbox::emu
