#include "emu/time/disk_log.h"

#include <utility>

#include "emu/base/input_error.h"
#include "emu/io/disk_filter.h"
#include "emu/time/present_keeper.h"

namespace glassbox::emu {

class DiskLog::WatchedDisk final : public DiskFilter {
public:
    WatchedDisk(DiskLog& log, std::shared_ptr<Disk> disk, PresentKeeper* keeper)
        : DiskFilter(std::move(disk)), log_(log), keeper_(keeper) {}

    using DiskFilter::inner;
    bool write(u64 offset, std::span<const u8> bytes) override { return log_.write(*this, offset, bytes); }
    // The zeros are written first, so that they can be undone. To release their room then changes nothing.
    bool zero(u64 offset, u64 bytes, Room room) override {
        return Disk::zero(offset, bytes, room) &&
               (room == Room::Keep || undone_ != 0 || inner().zero(offset, bytes, room));
    }

    void flip(Write& write) {
        std::vector<u8> held(write.other.size());
        if (!inner().read(write.offset, held) || !inner().write(write.offset, write.other)) {
            throw InputError("a disk could not be shown as it was");
        }
        write.other = std::move(held);
    }
    void beforeUndoing() {
        if (undone_++ == 0 && keeper_ != nullptr) {
            keeper_->enterPast();
        }
    }
    void afterRedoing() {
        if (--undone_ == 0 && keeper_ != nullptr) {
            keeper_->returnToPresent();
        }
    }
    void forgetFuture() {
        if (std::exchange(undone_, 0) != 0 && keeper_ != nullptr) {
            keeper_->abandonFuture();
        }
    }

private:
    DiskLog& log_;
    PresentKeeper* keeper_;
    u64 undone_ = 0;  // Of its writes.
};

std::shared_ptr<Disk> DiskLog::watch(std::shared_ptr<Disk> disk, PresentKeeper* keeper) {
    return disks_.emplace_back(std::make_shared<WatchedDisk>(*this, std::move(disk), keeper));
}

// In the past, the guest makes the writes that it made before.
bool DiskLog::write(WatchedDisk& disk, u64 offset, std::span<const u8> bytes) {
    if (!hasBegun_) {
        return disk.inner().write(offset, bytes);
    }
    Write write{&disk, offset, std::vector<u8>(bytes.size())};
    if (!disk.inner().read(offset, write.other)) {
        return false;
    }
    if (!disk.inner().write(offset, bytes)) {
        disk.inner().write(offset, write.other);  // A part of it may have landed.
        return false;
    }
    if (position_ - first_ == writes_.size()) {
        writes_.emplace_back();
    } else {
        writes_[position_ - first_].disk->afterRedoing();
    }
    bytes_ += bytes.size() - std::exchange(writes_[position_++ - first_], std::move(write)).other.size();
    return true;
}

void DiskLog::moveTo(u64 position) {
    for (; position_ > position; --position_) {
        Write& write = writes_[position_ - 1 - first_];
        write.disk->beforeUndoing();
        write.disk->flip(write);
    }
    for (; position_ < position; ++position_) {
        Write& write = writes_[position_ - first_];
        write.disk->flip(write);
        write.disk->afterRedoing();
    }
}

void DiskLog::forgetBefore(u64 position) {
    for (; first_ < position; ++first_) {
        bytes_ -= writes_.front().other.size();
        writes_.pop_front();
    }
}

void DiskLog::forgetFuture() {
    while (first_ + writes_.size() > position_) {
        bytes_ -= writes_.back().other.size();
        writes_.pop_back();
    }
    for (const std::shared_ptr<WatchedDisk>& disk : disks_) {
        disk->forgetFuture();
    }
}

}  // namespace glassbox::emu
