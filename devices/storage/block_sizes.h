#pragma once

#include "devices/models/device_config.h"

namespace glassbox::devices {

// A model that has one of these has both, and BlockStore::open() heeds them.
inline constexpr DeviceProperty kLogicalBlockProperty{"logical_block_size", DeviceProperty::Type::Number,
                                                      "512, 1024, 2048 or 4096", false, 512};
inline constexpr DeviceProperty kPhysicalBlockProperty{"physical_block_size", DeviceProperty::Type::Number,
                                                       "the size of write that it asks the guest to prefer",
                                                       false, 512};

// For DeviceModel::check.
void checkBlockSizes(const DeviceConfig& config);

}  // namespace glassbox::devices
