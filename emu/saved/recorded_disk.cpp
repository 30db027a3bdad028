#include <algorithm>

#include "emu/disk_filter.h"
#include "emu/saved/saved_disks.h"

namespace glassbox::emu {

namespace {

struct DiskFields {
    std::string key;
    u64 size = 0;
    bool isReadOnly = false;

    void visitState(StateVisitor& v) { v("key", key)("size", size)("isReadOnly", isReadOnly); }
};

// The last of the extents that starts at this offset or before it, or else the first.
auto extentFrom(auto& extents, u64 offset) {
    const auto after = extents.upper_bound(offset);
    return after == extents.begin() ? after : std::prev(after);
}

class RecordingDisk final : public DiskFilter {
public:
    RecordingDisk(std::shared_ptr<Disk> disk, ArchiveWriter& recording, std::string key)
        : DiskFilter(std::move(disk)), recording_(recording), key_(std::move(key)) {}

    bool read(u64 offset, std::span<u8> into) override {
        if (!inner().read(offset, into)) {
            return false;
        }
        learn(offset, offset + into.size(), [&](u64 first, u64 end) {
            for (; first < end; first += kArchivePartBytes) {
                const std::span part = into.subspan(first - offset, std::min(end - first, kArchivePartBytes));
                if (!isAllZeros(part)) {
                    recording_.add("blocks", DiskBlocks{key_, first}, part);
                }
            }
        });
        return true;
    }

    bool write(u64 offset, std::span<const u8> bytes) override {
        if (!inner().write(offset, bytes)) {
            return false;
        }
        learn(offset, offset + bytes.size(), [](u64, u64) {});
        return true;
    }

private:
    // Calls `onNew` with each part of the range that was not known.
    void learn(u64 first, u64 end, auto onNew) {
        u64 reached = first;
        for (auto known = extentFrom(known_, first); known != known_.end() && known->first <= end;) {
            if (known->second < first) {
                ++known;
                continue;
            }
            onNew(reached, known->first);
            first = std::min(first, known->first);
            reached = std::max(reached, known->second);
            known = known_.erase(known);
        }
        onNew(reached, end);
        known_[first] = std::max(reached, end);
    }

    ArchiveWriter& recording_;
    std::string key_;
    // The ends of the ranges that a replay can do without the image, by their starts.
    std::map<u64, u64> known_;
};

class RecordedImage final : public Disk {
public:
    RecordedImage(const ArchiveReader& recording, const DiskFields& fields)
        : recording_(recording), size_(fields.size), blocks_(blocksOf(recording, fields.key)) {}

    u64 size() const override { return size_; }
    bool isReadOnly() const override { return true; }
    bool write(u64, std::span<const u8>) override { return false; }
    bool flush() override { return true; }

    bool read(u64 offset, std::span<u8> into) override {
        std::ranges::fill(into, 0);
        const u64 end = offset + into.size();
        for (auto next = extentFrom(blocks_, offset); next != blocks_.end() && next->first < end; ++next) {
            const auto [start, record] = *next;
            const u64 first = std::max(start, offset), last = std::min(start + record->dataBytes, end);
            if (first >= last) {
                continue;
            }
            if (record != unpacked_) {
                data_ = recording_.data(*record);
                unpacked_ = record;
            }
            std::copy_n(&data_[first - start], last - first, &into[first - offset]);
        }
        return true;
    }

private:
    const ArchiveReader& recording_;
    u64 size_;
    std::map<u64, const ArchiveReader::Record*> blocks_;
    const ArchiveReader::Record* unpacked_ = nullptr;
    std::vector<u8> data_;
};

}  // namespace

std::shared_ptr<Disk> recordDisk(std::shared_ptr<Disk> disk, ArchiveWriter& recording,
                                 const std::string& key) {
    recording.add("disk", DiskFields{key, disk->size(), disk->isReadOnly()});
    return std::make_shared<RecordingDisk>(std::move(disk), recording, key);
}

std::shared_ptr<Disk> replayDisk(const ArchiveReader& recording, const std::string& key) {
    const auto fields = findDisk<DiskFields>(recording, "disk", key);
    const std::shared_ptr<Disk> image = std::make_shared<RecordedImage>(recording, fields);
    return fields.isReadOnly ? image : std::make_shared<OverlayDisk>(image);
}

}  // namespace glassbox::emu
