#pragma once

#include "emu/host/chore.h"
#include "emu/host/qcow2/pending_changes.h"

namespace glassbox::emu::qcow2 {

// The disk that an image holds. Whichever of the writes since the last sync the host keeps, each sector of
// the disk is as it was flushed or as it was written since, and the image has at worst leaked clusters.
//
// Data goes to the file at once. A new cluster is on the host's disk beforehand, counted and full of zeros,
// so its entry goes at once too if the disk had zeros there. If it takes the place of other data, its entry
// waits for the next flush or tidy(), because a sync for each would take a hundred times as long as the
// write.
class Image final : public Disk {
public:
    static constexpr std::chrono::milliseconds kTidyDelay{100};

    // `backing` may be null. Throws InputError if the image is damaged.
    Image(std::unique_ptr<RawDisk> file, Header header, std::unique_ptr<Disk> backing,
          std::chrono::milliseconds tidyDelay = kTidyDelay);
    ~Image() override;

    u64 size() const override { return header_.size; }
    bool isReadOnly() const override { return file_->isReadOnly(); }
    bool read(u64 offset, std::span<u8> into) override;
    bool write(u64 offset, std::span<const u8> bytes) override;
    bool zero(u64 offset, u64 bytes, Room room) override;
    bool flush() override;
    u64 nextData(u64 offset) override;

    // One step towards a file that is complete and has no leaks, even if the guest never flushes and the
    // process is killed. Returns whether more are needed. A thread takes one after each `tidyDelay`.
    bool tidy();

private:
    // Neighbouring clusters of the disk, in one L2 table, that can be read or written at one go.
    struct Run {
        u64 offset, bytes;  // The part of the request that falls in them.
        std::span<const u64> entries;
    };

    u64 tableSpan() const { return header_.entriesPerTable() << header_.clusterBits; }
    // Cuts a range of the disk into runs. An entry joins the one before it if `continues` says so.
    void forEachRun(u64 offset, u64 bytes, auto continues, auto visit);
    bool follows(u64 previous, u64 entry) const { return entry == previous + header_.clusterBytes(); }
    bool isBlank(u64 entry) const;
    void load(u64 offset, std::span<u8> into);
    void loadRun(const Run& run, std::span<u8> into);
    void dropAutoclearBits();
    // Makes whole clusters read as zeros, and releases those that held their data.
    void unlink(u64 offset, u64 bytes);
    void store(u64 offset, std::span<const u8> bytes);
    void storeAfresh(const Run& run, std::span<const u8> bytes);
    void fill(u64 place, const Run& run, std::span<const u8> bytes);
    // Points entries to new clusters, in place of the `old` ones, which may all have read as zeros.
    void link(u64 offset, u64 place, std::span<const u64> old, bool wereBlank);
    // The offset of an L2 table that may be written, made or copied if need be.
    u64 ownTable(u64 index);
    // The offset, in such a table, of the entry for this offset of the disk.
    u64 ownEntry(u64 offset);

    const std::unique_ptr<RawDisk> file_;
    Header header_;
    const std::unique_ptr<Disk> backing_;
    std::vector<u64> l1_;
    std::optional<Refcounts> refcounts_;  // Unless it is read-only.
    u64 unpackedEntry_ = 0;               // The compressed cluster that was read last.
    std::vector<u8> unpacked_;
    PendingChanges pending_;
    unsigned quietSteps_ = 0;  // Of tidy(), since a cluster was last taken.

    std::mutex syncMutex_;  // Held by whoever advances pending_. It is taken first.
    std::mutex mutex_;      // For all that changes.
    Chore tidier_;
};

}  // namespace glassbox::emu::qcow2
