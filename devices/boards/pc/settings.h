#pragma once

#include "devices/boards/pc/boot_media.h"
#include "devices/paravirtual/fw_cfg.h"

namespace glassbox::devices::pc {

// What firmware written for QEMU expects to be told. `low` is how much RAM lies below 4 GiB.
void describeInCmos(emu::Machine& machine, std::span<u8> cells, const BoardConfig& config, u64 low,
                    const BootMedia& media);
void describeInFwCfg(FwCfg& fwCfg, const BoardConfig& config, u64 low);

}  // namespace glassbox::devices::pc
