#include "devices/storage/block_store.h"

#include "devices/boards/board_config.h"
#include "devices/models/workshop.h"

namespace glassbox::devices {

BlockStore BlockStore::open(Workshop& shop, u32 blockBytes) {
    return {shop.openDisk(), shop.driveConfig()->disk.takesDiscards, blockBytes};
}

bool BlockStore::writeZeros(u64 first, u64 count, bool mayDiscard) const {
    using enum emu::Disk::Room;
    return count == 0 || disk_->zero(first * blockBytes_, count * blockBytes_,
                                     mayDiscard && takesDiscards_ ? Release : Keep);
}

}  // namespace glassbox::devices
