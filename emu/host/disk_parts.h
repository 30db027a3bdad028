#pragma once

#include <functional>
#include <string>

#include "emu/io/disk.h"

// Going through a whole disk. Where a read fails, these throw InputError.
namespace glassbox::emu {

// Without what lies past the disk's last sector.
std::span<const u8> withinDisk(const Disk& disk, u64 offset, std::span<const u8> bytes);

// Of what the guest would read, so that it does not matter how a copy of an image is stored.
std::string hashOf(Disk& disk);
// Shows, in order, the parts in which the disk differs from `base`, or from zeros if that is null.
void forEachDifference(Disk& disk, Disk* base,
                       const std::function<void(u64 offset, std::span<const u8> bytes)>& visit);

bool isAllZeros(std::span<const u8> bytes);

}  // namespace glassbox::emu
