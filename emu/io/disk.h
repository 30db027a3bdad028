#pragma once

#include <span>

#include "ir/integers.h"

namespace glassbox::emu {

// The medium in a drive. A failure of the host is the guest's to handle, so these return false.
class Disk {
public:
    // What becomes of the host's room for bytes that are zeroed. The guest cannot tell.
    enum class Room : u8 { Keep, Release };

    virtual ~Disk() = default;

    virtual u64 size() const = 0;
    virtual bool isReadOnly() const = 0;
    // Bytes past the end read as zeros, since an image need not fill its last sector.
    virtual bool read(u64 offset, std::span<u8> into) = 0;
    virtual bool write(u64 offset, std::span<const u8> bytes) = 0;
    virtual bool flush() = 0;
    // Makes the range read as zeros. Unless a disk knows a quicker way, it writes them over what holds data.
    virtual bool zero(u64 offset, u64 bytes, Room room);
    // The first offset from this one on that may hold anything but zeros, or size().
    virtual u64 nextData(u64 offset) { return offset; }
};

}  // namespace glassbox::emu
