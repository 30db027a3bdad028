#pragma once

#include <mutex>

#include "emu/base/notify.h"
#include "emu/host/chore.h"
#include "emu/host/fat/write_back.h"
#include "emu/io/disk.h"

namespace glassbox::emu::fat {

// A disk that holds a FAT volume with a copy of a folder. The guest writes to the copy, and its changes are
// carried over to the folder at each flush or pause. If a flush cannot carry over all of them, the copy is
// kept as an image.
class FolderDisk final : public Disk {
public:
    using Pause = std::chrono::milliseconds;
    static constexpr Pause kUsualPause{200};

    // With `saved`, the volume is a copy of that disk, and not of the folder. Throws InputError with the
    // cause alone.
    static std::unique_ptr<FolderDisk> open(const FolderName& name, Notify notify, Disk* saved = nullptr,
                                            Pause pause = kUsualPause);
    ~FolderDisk() override;

    u64 size() const override { return volume_.layout().diskBytes(); }
    bool isReadOnly() const override { return !writeBack_; }
    bool read(u64 offset, std::span<u8> into) override;
    bool write(u64 offset, std::span<const u8> bytes) override;
    bool flush() override;
    u64 nextData(u64 offset) override;

private:
    FolderDisk(const FolderName& name, Notify notify, Disk* saved, Pause pause);

    bool usePause();

    const std::string folder_;
    const Notify notify_;
    Volume volume_;
    bool hasWarned_ = false;

    std::mutex mutex_;  // For the volume's contents and what follows.
    std::optional<WriteBack> writeBack_;
    std::optional<std::string> problem_;  // Of the last flush.
    bool isUnflushed_ = false;
    bool isBusy_ = false;  // The guest has written since the chore last looked.
    Chore chore_;
};

}  // namespace glassbox::emu::fat
