#pragma once

#include <span>
#include <vector>

#include "emu/host/fat/folder_name.h"
#include "ir/integers.h"

// FAT volumes, as Microsoft's "FAT: General Overview of On-Disk Format" describes them.
namespace glassbox::emu::fat {

inline constexpr u32 kSectorBytes = 512, kFirstCluster = 2;
inline constexpr std::string_view kLabel = "QEMU VVFAT ";  // Guests mount it by this name.

// The fields of an entry in a directory.
namespace entry {
inline constexpr unsigned kBytes = 32, kNameBytes = 11, kMostInADirectory = 65'536;
inline constexpr unsigned kAttributes = 11, kCase = 12, kCreated = 14, kAccessed = 18, kClusterHigh = 20,
                          kWritten = 22, kClusterLow = 26, kSize = 28;
inline constexpr u8 kReadOnly = 0x01, kVolumeLabel = 0x08, kDirectory = 0x10, kArchive = 0x20,
                    kLongName = 0x0f;
}  // namespace entry

u32 load(std::span<const u8> bytes, u64 offset, unsigned width);
void store(std::span<u8> bytes, u64 offset, unsigned width, u32 value);

// Where the parts of a volume lie on its disk. Offsets are in bytes, from the start of the disk.
struct Layout {
    // The disk has QEMU's geometry and partition table. Throws InputError with the cause alone.
    static Layout of(const FolderName& name);

    u32 bits;
    u32 cylinders, heads, trackSectors;
    u32 firstSector;  // A floppy has no partition table, and starts at 0.
    u32 clusterSectors, reservedSectors, fatSectors;
    u32 rootEntries;  // With none, the root is a chain that starts at the first cluster.

    u32 diskSectors() const { return cylinders * heads * trackSectors; }
    u64 diskBytes() const { return u64{diskSectors()} * kSectorBytes; }
    u64 fatBytes() const { return u64{fatSectors} * kSectorBytes; }
    u64 fatOffset(unsigned copy) const {
        return u64{firstSector + reservedSectors} * kSectorBytes + copy * fatBytes();
    }
    u64 rootOffset() const { return fatOffset(2); }
    u32 clusterBytes() const { return clusterSectors * kSectorBytes; }
    u64 offsetOf(u32 cluster) const {
        return rootOffset() + u64{rootEntries} * entry::kBytes +
               u64{cluster - kFirstCluster} * clusterBytes();
    }
    // One more than the number of the last cluster.
    u32 clusterLimit() const {
        return kFirstCluster + (diskBytes() - offsetOf(kFirstCluster)) / clusterBytes();
    }
    u64 clustersFor(u64 bytes) const { return (bytes + clusterBytes() - 1) / clusterBytes(); }

    // Values in the FAT.
    u32 endMark() const { return lowMask(bits == 32 ? 28 : bits); }
    u32 badMark() const { return endMark() - 8; }  // All above it end a chain.
    u32 mediaMark() const { return (endMark() & ~0xffU) | media(); }
    u32 linkAt(std::span<const u8> fat, u32 cluster) const;
    void setLink(std::span<u8> fat, u32 cluster, u32 value) const;

    // All that comes before the FATs, when so many clusters are free.
    std::vector<u8> header(u32 freeClusters) const;
    // Whether a header still describes this volume. Boot code and labels may have changed.
    bool isDescribedBy(std::span<const u8> header) const;

private:
    u8 media() const { return firstSector == 0 ? 0xf0 : 0xf8; }
    unsigned serialOffset() const { return bits == 32 ? 67 : 39; }
    void writePartitionTable(std::span<u8> sector) const;
    void writeBootSector(std::span<u8> sector) const;
};

}  // namespace glassbox::emu::fat
