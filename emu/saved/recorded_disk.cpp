#include "emu/saved/recorded_disk.h"

#include <algorithm>

#include "emu/host/disk_parts.h"
#include "emu/host/overlay_disk.h"
#include "emu/io/disk_filter.h"
#include "emu/saved/stored_disk.h"

namespace glassbox::emu {

namespace {

struct DiskFields {
    std::string key;
    u64 size = 0;
    bool isReadOnly = false;

    void visitState(StateVisitor& v) { v("key", key)("size", size)("isReadOnly", isReadOnly); }
};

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

    bool zero(u64 offset, u64 bytes, Room room) override {
        if (!inner().zero(offset, bytes, room)) {
            return false;
        }
        learn(offset, offset + bytes, [](u64, u64) {});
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

}  // namespace

std::shared_ptr<Disk> recordDisk(std::shared_ptr<Disk> disk, ArchiveWriter& recording,
                                 const std::string& key) {
    recording.add("disk", DiskFields{key, disk->size(), disk->isReadOnly()});
    return std::make_shared<RecordingDisk>(std::move(disk), recording, key);
}

std::shared_ptr<Disk> replayDisk(const ArchiveReader& recording, const std::string& key) {
    const auto fields = requireDisk<DiskFields>(recording, "disk", key);
    const std::shared_ptr<Disk> image =
        storedDisk(recording, blocksOf(recording, "blocks", key), fields.size, nullptr);
    return fields.isReadOnly ? image : std::make_shared<OverlayDisk>(image);
}

}  // namespace glassbox::emu
