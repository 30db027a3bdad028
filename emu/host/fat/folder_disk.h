#pragma once

#include "emu/base/notify.h"
#include "emu/host/fat/write_back.h"
#include "emu/io/disk.h"

namespace glassbox::emu::fat {

// A disk that holds a FAT volume with a copy of a folder. The guest writes to the copy, and at each flush its
// changes are carried over to the folder. If they cannot all be, the copy is kept as an image.
class FolderDisk final : public Disk {
public:
    // With `saved`, the volume is a copy of that disk, and not of the folder. Throws InputError with the
    // cause alone.
    static std::unique_ptr<FolderDisk> open(const FolderName& name, Notify notify, Disk* saved = nullptr);
    ~FolderDisk() override;

    u64 size() const override { return volume_.layout().diskBytes(); }
    bool isReadOnly() const override { return !writeBack_; }
    bool read(u64 offset, std::span<u8> into) override;
    bool write(u64 offset, std::span<const u8> bytes) override;
    bool flush() override;
    u64 nextData(u64 offset) override;

private:
    FolderDisk(const FolderName& name, Notify notify, Disk* saved);

    const std::string folder_;
    const Notify notify_;
    Volume volume_;
    std::optional<WriteBack> writeBack_;
    bool isUnflushed_ = false;
    std::optional<std::string> problem_;  // Of the last flush.
    bool hasWarned_ = false;
};

}  // namespace glassbox::emu::fat
