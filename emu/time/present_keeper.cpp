#include "emu/time/present_keeper.h"

#include <fmt/core.h>

#include <filesystem>

#include "emu/host/disk_parts.h"
#include "emu/host/made_up_disk.h"
#include "emu/host/qcow2/create.h"

namespace glassbox::emu {

namespace {
constexpr u64 kClusterBytes = qcow2::kNewClusterBytes;
}  // namespace

PresentKeeper::PresentKeeper(std::shared_ptr<Disk> image, const OpenImage& host, Notify notify)
    : image_(std::move(image)), host_(host), notify_(std::move(notify)) {}

void PresentKeeper::enterPast() {
    if (!past_) {
        past_ = std::make_unique<OverlayDisk>(image_);
    }
}

void PresentKeeper::returnToPresent() {
    if (!isStuck_) {
        past_.reset();
    }
}

bool PresentKeeper::Abandoned::preserve(u64 offset, u64 bytes) {
    for (u64 cluster = offset / kClusterBytes; cluster * kClusterBytes < offset + bytes; ++cluster) {
        if (copied.contains(cluster)) {
            continue;
        }
        const u64 start = cluster * kClusterBytes;
        std::vector<u8> data(kClusterBytes);
        if (!image.disk->read(start, data) ||
            !image.disk->write(start, withinDisk(*image.disk, start, data))) {
            return false;
        }
        copied.insert(cluster);
    }
    return true;
}

bool PresentKeeper::write(u64 offset, std::span<const u8> bytes) {
    return !isStuck_ && (past_ ? past_->write(offset, bytes) : writeImage(offset, bytes));
}

// An abandoned future needs a copy of each part that changes, which writeImage() makes.
bool PresentKeeper::zero(u64 offset, u64 bytes, Room room) {
    return !isStuck_ &&
           (abandoned_.empty() ? shown().zero(offset, bytes, room) : Disk::zero(offset, bytes, room));
}

// The present matters more than a future that was given up.
bool PresentKeeper::writeImage(u64 offset, std::span<const u8> bytes) {
    std::erase_if(abandoned_, [&](Abandoned& each) {
        const bool isWhole = each.preserve(offset, bytes.size());
        if (!isWhole) {
            notify_(fmt::format("{} cannot grow; it keeps its writes, but no longer shows a whole disk",
                                quote(each.image.path())));
        }
        return !isWhole;
    });
    return image_->write(offset, bytes);
}

bool PresentKeeper::flush() {
    for (const Abandoned& each : abandoned_) {
        each.image.disk->flush();
    }
    // A flush makes a folder take the guest's changes, which a look at the past must not do.
    return (past_ && host_.disk && isMadeUp(host_.path())) || image_->flush();
}

// A folder is no file that an image could be backed by, so the image gets all of it.
void PresentKeeper::keepWholeFuture() {
    const OpenImage future = makeSideImage("folder.abandoned", size(), {});
    bool isWhole = true;
    forEachDifference(*image_, nullptr, [&](u64 offset, std::span<const u8> bytes) {
        isWhole = isWhole && future.disk->write(offset, bytes);
    });
    if (std::error_code ignored; !isWhole || !future.disk->flush()) {
        std::filesystem::remove(future.path(), ignored);
        throw InputError(fmt::format("{} could not be written", quote(future.path())));
    }
    notify_(fmt::format("what the abandoned future wrote to {} is kept in {}", quote(host_.path()),
                        quote(future.path())));
}

// It is on the host's disk before the image changes.
void PresentKeeper::keepFuture() {
    if (isMadeUp(host_.path())) {
        return keepWholeFuture();
    }
    std::error_code ignored;
    const bool isFile = std::filesystem::is_regular_file(host_.path(), ignored);
    const std::string stem = isFile ? host_.path() : std::filesystem::path(host_.path()).filename().string();
    Abandoned future{makeSideImage(stem + ".abandoned", size(), host_)};
    const std::string path = future.image.path();
    const auto preserve = [&](u64 offset, std::span<const u8> bytes) {
        return future.preserve(offset, bytes.size());
    };
    if (!past_->forEachWritten(kClusterBytes, preserve) || !future.image.disk->flush()) {
        std::filesystem::remove(path, ignored);
        throw InputError(fmt::format("{} could not be written", quote(path)));
    }
    abandoned_.push_back(std::move(future));
    notify_(
        fmt::format("what the abandoned future wrote to {} is kept in {}", quote(host_.path()), quote(path)));
}

void PresentKeeper::abandonFuture() {
    if (!past_ || isStuck_) {
        return;
    }
    try {
        keepFuture();
        const auto store = [this](u64 offset, std::span<const u8> bytes) {
            return writeImage(offset, bytes);
        };
        if (!past_->forEachWritten(kClusterBytes, store) || !flush() || !image_->flush()) {
            throw InputError("the image could not be written");
        }
        past_.reset();
    } catch (const InputError& cause) {
        isStuck_ = true;
        notify_(
            fmt::format("{} cannot follow the edit in the past, so the guest's writes to it will fail: {}",
                        quote(host_.path()), cause.what()));
    }
}

}  // namespace glassbox::emu
