#pragma once

#include <memory>

#include "emu/disk.h"
#include "emu/state_visitor.h"

namespace glassbox::emu {

struct DiskSpec {
    enum class Format : u8 { Unstated, Raw, Qcow2 };
    // When writes must be on the host's disk: at each flush, at once, or never.
    enum class Cache : u8 { WriteBack, WriteThrough, Unsafe };

    std::string path;
    Format format = Format::Unstated;
    bool isReadOnly = false;
    bool isSnapshot = false;  // The guest may write, but that never reaches the file. Media sees to it.
    // The guest cannot tell these.
    Cache cache = Cache::WriteBack;
    bool isLocked = true;

    void visitState(StateVisitor& v) {
        v("path", path)("format", format)("isReadOnly", isReadOnly)("isSnapshot", isSnapshot);
    }
};

// Throws InputError. Boards go through Media instead.
std::unique_ptr<Disk> openDiskImage(std::string_view role, const DiskSpec& spec);

}  // namespace glassbox::emu
