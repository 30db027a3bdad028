#include "emu/host/qcow2/pending_changes.h"

#include <utility>

namespace glassbox::emu::qcow2 {

std::vector<u64> PendingChanges::read(u64 offset, u64 count) const {
    std::vector<u64> entries = readEntries(file_, offset, count);
    const auto end = entries_.lower_bound(offset + count * kEntryBytes);
    for (auto next = entries_.lower_bound(offset); next != end; ++next) {
        entries[(next->first - offset) / kEntryBytes] = next->second;
    }
    return entries;
}

void PendingChanges::write(u64 offset, std::span<const u64> entries) {
    for (const u64 entry : entries) {
        entries_[offset] = entry;
        offset += kEntryBytes;
    }
}

void PendingChanges::release(Extent extent) {
    if (extent.bytes != 0) {
        replaced_.push_back(extent);
    }
}

// After a failure the entries still wait, and the clusters that were to be released are leaked. An entry that
// waits is never replaced by another, since its cluster is written in place from then on.
void PendingChanges::advance(Refcounts& refcounts, std::unique_lock<std::mutex>& lock) {
    const std::map<u64, u64> ready = entries_;
    std::vector<Extent> replaced = std::exchange(replaced_, {});
    const std::vector<Extent> unlinked = std::exchange(unlinked_, {});
    lock.unlock();
    const bool isSynced = file_.flush();
    lock.lock();
    require(isSynced);

    for (auto next = ready.begin(); next != ready.end();) {
        const u64 offset = next->first;
        std::vector<u64> neighbours;
        for (; next != ready.end() && next->first == offset + neighbours.size() * kEntryBytes; ++next) {
            neighbours.push_back(next->second);
        }
        writeEntries(file_, offset, neighbours);
        entries_.erase(entries_.find(offset), entries_.lower_bound(offset + neighbours.size() * kEntryBytes));
    }
    unlinked_ = std::move(replaced);
    for (const Extent extent : unlinked) {
        refcounts.release(extent);
        refcounts.releaseRoom(extent);
    }
}

}  // namespace glassbox::emu::qcow2
