#pragma once

#include <atomic>
#include <mutex>

#include "emu/host/disk_image.h"
#include "emu/host/file.h"

namespace glassbox::emu {

// A file or a block device that holds a medium byte for byte. While it is open, no other program that locks
// images can write to it, or use it at all if this one may write.
class RawDisk : public Disk {
public:
    // It heeds all of the spec but the format.
    RawDisk(std::string_view role, const DiskSpec& spec);
    RawDisk(const RawDisk&) = delete;
    RawDisk& operator=(const RawDisk&) = delete;
    ~RawDisk() override;

    const File& file() const { return file_; }
    bool isDevice() const { return isDevice_; }
    DiskSpec::Cache cache() const { return cache_; }

    // When it was opened.
    u64 size() const override { return size_; }
    bool isReadOnly() const override { return isReadOnly_; }
    bool read(u64 offset, std::span<u8> into) override;
    bool write(u64 offset, std::span<const u8> bytes) override;
    bool zero(u64 offset, u64 bytes, Room room) override;
    // Once it has failed it always does, since the host reports lost writes only once. Another thread may
    // call it.
    bool flush() override;
    u64 nextData(u64 offset) override;
    // Gives the host's room back, and leaves zeros. Returns false if the host cannot, and then changes
    // nothing.
    virtual bool punchHole(u64 offset, u64 bytes);
    // Drops all from `offset` on, and puts that many zeros there. A device keeps what lies beyond them.
    virtual bool endWithZeros(u64 offset, u64 bytes);

private:
    u64 deviceSize() const;
    void lock() const;

    bool isReadOnly_, isDevice_;
    DiskSpec::Cache cache_;
    File file_;
    u64 size_;
    std::atomic<bool> isUnflushed_ = false;
    std::mutex flushMutex_;
    bool hasLostWrites_ = false;
};

}  // namespace glassbox::emu
