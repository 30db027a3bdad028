#pragma once

#include <functional>

#include "emu/host/qcow2/format.h"

namespace glassbox::emu::qcow2 {

// How many references each cluster of the file has. Every change goes straight to the file, and a new part of
// the structure is synced before anything points to it. Methods throw Failure.
class Refcounts {
public:
    // The image has been checked.
    Refcounts(RawDisk& file, const Header& header);

    // Has `fill` write to that many new clusters, and returns their offset. Even after a power cut they are
    // within the file, counted, and hold nothing but zeros and what was written. That takes a sync, so many
    // spare ones are made ready at a time.
    u64 take(u64 count, const std::function<void(u64 offset)>& fill);
    // Takes one reference from each cluster that the extent touches.
    void release(Extent extent);
    // After that: gives the host back the room of those that have no reference left.
    void releaseRoom(Extent extent);
    // Gives the spare clusters back.
    void trim();

private:
    void makeSpares(u64 count);
    void releaseSpares();
    // The offset of that many clusters past all that are counted. They stay free until they are claimed.
    u64 findRoom(u64 count);
    void claim(u64 offset, u64 count);
    void change(u64 first, u64 count, int step);
    void addBlock(u64 index);
    void growTable(u64 leastEntries);

    RawDisk& file_;
    const Header& header_;
    Extent tablePlace_;
    std::vector<u64> table_;
    // These are in clusters.
    u64 end_;         // Freed ones are not used again, so stale references to them can do no harm.
    u64 spares_ = 0;  // They lie just before the end.
    u64 batch_ = 0;   // How many were made spare last, or none since a trim.
};

// The counts in a part of a refcount block.
class CountArray {
public:
    CountArray(const Header& header, u64 bytes) : bits_(header.refcountBits), bytes_(bytes) {}

    std::span<u8> bytes() { return bytes_; }
    u64 get(u64 index) const;
    void set(u64 index, u64 count);

private:
    unsigned bits_;
    std::vector<u8> bytes_;
};

inline u64 countsPerBlock(const Header& header) { return header.clusterBytes() * 8 / header.refcountBits; }

}  // namespace glassbox::emu::qcow2
