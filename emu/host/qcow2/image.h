#pragma once

#include "emu/host/qcow2/refcounts.h"

namespace glassbox::emu::qcow2 {

// The disk that an image holds. Nothing waits in memory, and a write goes to the file in this order: the
// data, its refcounts, the entries that point to it, and last the refcounts of what it replaces. So wherever
// the process is killed, the worst that the image has is leaked clusters.
class Image final : public Disk {
public:
    // `backing` may be null. Throws InputError if the image is damaged.
    Image(std::unique_ptr<RawDisk> file, Header header, std::unique_ptr<Disk> backing);

    u64 size() const override { return header_.size; }
    bool isReadOnly() const override { return file_->isReadOnly(); }
    bool read(u64 offset, std::span<u8> into) override;
    bool write(u64 offset, std::span<const u8> bytes) override;
    bool flush() override { return file_->flush(); }
    u64 nextData(u64 offset) override;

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
    void load(u64 offset, std::span<u8> into);
    void loadRun(const Run& run, std::span<u8> into);
    void store(u64 offset, std::span<const u8> bytes);
    void storeAfresh(const Run& run, std::span<const u8> bytes);
    // The offset of an L2 table that may be written, made or copied if need be.
    u64 ownTable(u64 index);

    const std::unique_ptr<RawDisk> file_;
    Header header_;
    const std::unique_ptr<Disk> backing_;
    std::vector<u64> l1_;
    std::optional<Refcounts> refcounts_;  // Unless it is read-only.
    u64 unpackedEntry_ = 0;               // The compressed cluster that was read last.
    std::vector<u8> unpacked_;
};

}  // namespace glassbox::emu::qcow2
