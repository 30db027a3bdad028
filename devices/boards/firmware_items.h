#pragma once

#include "devices/boards/board_config.h"
#include "devices/boards/boot_order.h"

namespace glassbox::devices {

enum class SmbiosAnchor : u8 { Narrow, Wide };  // That of version 2.8, or that of 3.0.
struct RamRange {
    u64 base, bytes;
};

// Puts the boot order and all of the FirmwareConfig into fw_cfg. It comes after the board's own files, whose
// names the user may not take. Throws InputError.
void handToFirmware(FwCfg& fwCfg, const BoardConfig& config, BootOrder order, SmbiosAnchor anchor,
                    std::span<const RamRange> ram);

}  // namespace glassbox::devices
