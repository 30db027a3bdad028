#include "devices/storage/block_store.h"

#include <bit>

#include "devices/models/workshop.h"
#include "devices/storage/block_sizes.h"
#include "emu/base/input_error.h"

namespace glassbox::devices {

void checkBlockSizes(const DeviceConfig& config) {
    for (const auto& [name, most] :
         {std::pair{kLogicalBlockProperty.name, 4096U}, {kPhysicalBlockProperty.name, 2U << 20}}) {
        const u32 bytes = config.get<u32>(name);
        if (!std::has_single_bit(bytes) || bytes < BlockStore::kSectorBytes || bytes > most) {
            throw emu::InputError(fmt::format("{} is a power of two from 512 to {}", name, most));
        }
    }
}

BlockStore BlockStore::open(Workshop& shop) {
    const DeviceConfig& config = shop.config();
    const auto sizeOf = [&](const DeviceProperty& property) {
        const bool hasIt =
            std::ranges::count(config.model().properties, property.name, &DeviceProperty::name) != 0;
        return hasIt ? config.get<u32>(property.name) : property.usual;
    };
    return {shop.openDisk(), shop.driveFacts()->takesDiscards, sizeOf(kLogicalBlockProperty),
            sizeOf(kPhysicalBlockProperty)};
}

bool BlockStore::writeZeros(u64 first, u64 count, bool mayDiscard) const {
    using enum emu::Disk::Room;
    return count == 0 || disk_->zero(first * blockBytes_, count * blockBytes_,
                                     mayDiscard && takesDiscards_ ? Release : Keep);
}

}  // namespace glassbox::devices
