#include "emu/time/disk_log.h"

#include <utility>

#include "emu/disk_filter.h"
#include "emu/input_error.h"

namespace glassbox::emu {

class DiskLog::WatchedDisk final : public DiskFilter {
public:
    WatchedDisk(DiskLog& log, std::shared_ptr<Disk> disk) : DiskFilter(std::move(disk)), log_(log) {}

    bool write(u64 offset, std::span<const u8> bytes) override { return log_.write(inner(), offset, bytes); }

private:
    DiskLog& log_;
};

std::shared_ptr<Disk> DiskLog::watch(std::shared_ptr<Disk> disk) {
    return std::make_shared<WatchedDisk>(*this, std::move(disk));
}

bool DiskLog::write(Disk& disk, u64 offset, std::span<const u8> bytes) {
    Write write{&disk, offset, std::vector<u8>(bytes.size())};
    if (!disk.read(offset, write.other)) {
        return false;
    }
    if (!disk.write(offset, bytes)) {
        disk.write(offset, write.other);  // A part of it may have landed.
        return false;
    }
    if (position_ - first_ == writes_.size()) {
        writes_.emplace_back();
    }
    bytes_ += bytes.size() - std::exchange(writes_[position_++ - first_], std::move(write)).other.size();
    return true;
}

void DiskLog::flip(Write& write) {
    std::vector<u8> held(write.other.size());
    if (!write.disk->read(write.offset, held) || !write.disk->write(write.offset, write.other)) {
        throw InputError("a disk image could not be put back as it was");
    }
    write.other = std::move(held);
}

void DiskLog::moveTo(u64 position) {
    for (; position_ > position; --position_) {
        flip(writes_[position_ - 1 - first_]);
    }
    for (; position_ < position; ++position_) {
        flip(writes_[position_ - first_]);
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
}

}  // namespace glassbox::emu
