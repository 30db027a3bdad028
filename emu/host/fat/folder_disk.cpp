#include "emu/host/fat/folder_disk.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "emu/base/input_error.h"
#include "emu/host/disk_parts.h"
#include "emu/host/fat/builder.h"

namespace glassbox::emu::fat {

namespace {

bool succeeds(const auto& work) {
    try {
        work();
        return true;
    } catch (const std::system_error&) {
        return false;
    }
}

}  // namespace

std::unique_ptr<FolderDisk> FolderDisk::open(const FolderName& name, Notify notify, Disk* saved,
                                             Pause pause) {
    if (std::error_code error; !std::filesystem::is_directory(name.path, error)) {
        throw InputError(error ? error.message() : "not a folder");
    }
    try {
        return std::unique_ptr<FolderDisk>{new FolderDisk(name, std::move(notify), saved, pause)};
    } catch (const std::system_error& error) {
        throw InputError("it cannot be copied to a temporary file: " + error.code().message());
    }
}

FolderDisk::FolderDisk(const FolderName& name, Notify notify, Disk* saved, Pause pause)
    : folder_(name.path),
      notify_(std::move(notify)),
      volume_(Layout::of(name)),
      chore_(pause, [this] { return usePause(); }) {
    if (saved == nullptr) {
        buildVolume(volume_, folder_, notify_);
    } else if (saved->size() == volume_.layout().diskBytes()) {
        forEachDifference(*saved, nullptr, [this](u64 offset, std::span<const u8> bytes) {
            writeAt(volume_.file(), offset, bytes);
        });
    } else {
        throw InputError("the snapshot's volume has another size");
    }
    if (name.isWritable) {
        writeBack_.emplace(volume_, folder_);
    }
}

// By now the host may have put right what was in the way.
FolderDisk::~FolderDisk() {
    chore_.stop();
    isUnflushed_ |= problem_.has_value();
    const bool hasWarned = std::exchange(hasWarned_, true);
    FolderDisk::flush();
    if (problem_ && volume_.isKept()) {
        notify_(
            fmt::format("the folder {} lacks some of the guest's changes: {}; the guest's disk is kept in {}",
                        quote(folder_), *problem_, quote(volume_.path())));
    } else if (hasWarned && !problem_) {
        notify_(fmt::format("the folder {} has all the guest's changes now", quote(folder_)));
    }
}

bool FolderDisk::read(u64 offset, std::span<u8> into) {
    return succeeds([&] { std::ranges::fill(into.subspan(readAt(volume_.file(), offset, into)), 0); });
}

bool FolderDisk::write(u64 offset, std::span<const u8> bytes) {
    if (!writeBack_ || offset > size() || bytes.size() > size() - offset) {
        return false;
    }
    const std::lock_guard lock{mutex_};
    isUnflushed_ = isBusy_ = true;
    chore_.request();
    writeBack_->noteWrite(offset, bytes.size());
    return succeeds([&] { writeAt(volume_.file(), offset, bytes); });
}

// Many guests never flush. One that is in the middle of a change has promised nothing, so nothing is said.
bool FolderDisk::usePause() {
    const std::lock_guard lock{mutex_};
    if (std::exchange(isBusy_, false)) {
        return true;
    }
    if (isUnflushed_ && writeBack_ && !writeBack_->run()) {
        problem_.reset();
        volume_.release();
        isUnflushed_ = false;
    }
    return false;
}

// It succeeds if what the guest wrote is safe, whether in the folder or in the image.
bool FolderDisk::flush() {
    const std::lock_guard lock{mutex_};
    if (!isUnflushed_ || !writeBack_) {
        return true;
    }
    problem_ = writeBack_->run();
    if (!problem_) {
        volume_.release();
    } else if (!succeeds([this] { volume_.keep(); })) {
        return false;
    } else if (!std::exchange(hasWarned_, true)) {
        notify_(fmt::format("until the folder {} can take all the guest's changes, they are kept in {}",
                            quote(folder_), quote(volume_.path())));
    }
    isUnflushed_ = false;
    return true;
}

u64 FolderDisk::nextData(u64 offset) {
    const off_t found = lseek(volume_.file().number(), offset, SEEK_DATA);
    return found >= 0 ? found : errno == ENXIO ? size() : offset;
}

}  // namespace glassbox::emu::fat
