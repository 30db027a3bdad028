#pragma once

#include "devices/boards/pc/boot_media.h"
#include "devices/paravirtual/fw_cfg.h"

namespace glassbox::devices::pc {

// Each is looked for in the folders of -L, then where Debian has it. They throw InputError.
// If there is flash, the BIOS is what that holds: unit 0 at the end, and unit 1 before it.
Bytes readBios(const BoardConfig& config, const Chipset& chipset, std::span<const Medium> flash);
Bytes readVgaBios(const BoardConfig& config, const std::string& name = "vgabios-stdvga.bin");
bool isUefi(std::span<const u8> bios);

// -kernel, for UEFI firmware, which loads it by itself. Throws InputError.
void offerKernel(FwCfg& fwCfg, const BoardConfig& config);

}  // namespace glassbox::devices::pc
