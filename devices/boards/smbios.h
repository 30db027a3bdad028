#pragma once

#include "devices/boards/firmware_items.h"

// The tables of DMTF's DSP0134, which firmware takes from fw_cfg and hands on to the guest.
namespace glassbox::devices {

// Throws InputError with the cause alone if that type has no such field, or the value does not suit it.
void checkSmbiosField(const FirmwareConfig::SmbiosField& field);
// Does nothing unless the user has said something about them, since the firmware then makes its own. Throws
// InputError.
void publishSmbios(FwCfg& fwCfg, const BoardConfig& config, SmbiosAnchor anchor,
                   std::span<const RamRange> ram);

}  // namespace glassbox::devices
