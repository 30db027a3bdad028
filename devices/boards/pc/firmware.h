#pragma once

#include "devices/boards/pc/boot_media.h"
#include "devices/paravirtual/fw_cfg.h"

namespace glassbox::devices::pc {

// Each is looked for in the folders of -L, then where Debian has it. They throw InputError.
Bytes readBios(const BoardConfig& config);
Bytes readVgaBios(const BoardConfig& config);

// What firmware written for QEMU expects to be told.
void describeInCmos(std::span<u8> cells, const BoardConfig& config, const BootMedia& media);
void describeInFwCfg(FwCfg& fwCfg, const BoardConfig& config);

}  // namespace glassbox::devices::pc
