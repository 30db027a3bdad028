#pragma once

#include "emu/time/block_keeper.h"
#include "emu/time/page_keeper.h"

namespace glassbox::emu {

// Snapshots in memory of one machine, with its disks. Failures are InputErrors.
class Rewinder {
public:
    struct Copy {
        PageKeeper::Copy ram;
        std::vector<BlockKeeper::Copy> disks;
        std::vector<u8> state;
        std::shared_ptr<const void> owner;  // If it has disks that can be written, it fits no other machine.
    };

    // What to give the machine in place of the disk.
    std::shared_ptr<BlockKeeper> watch(std::shared_ptr<Disk> disk);
    // For a machine that has a History, or CPUs in parallel. Each copy then takes a look at all of RAM.
    void stopTracking();

    Copy take(Machine& machine);
    void putBack(Machine& machine, const Copy& copy);
    void forgetReads();

private:
    PageKeeper& pagesOf(Machine& machine);

    bool tracksWrites_ = true;
    std::optional<PageKeeper> pages_;
    std::vector<std::shared_ptr<BlockKeeper>> disks_;
    std::shared_ptr<const void> identity_ = std::make_shared<bool>();
};

}  // namespace glassbox::emu
