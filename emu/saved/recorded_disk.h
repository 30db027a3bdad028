#pragma once

#include <memory>

#include "emu/io/disk.h"
#include "emu/saved/archive.h"

namespace glassbox::emu {

// Adds to the recording whatever is read from the disk that has been neither read nor written before.
std::shared_ptr<Disk> recordDisk(std::shared_ptr<Disk> disk, ArchiveWriter& recording,
                                 const std::string& key);
// A disk of those reads, with zeros between them. Writes to it are temporary.
std::shared_ptr<Disk> replayDisk(const ArchiveReader& recording, const std::string& key);

}  // namespace glassbox::emu
