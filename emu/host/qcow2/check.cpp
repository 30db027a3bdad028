#include "emu/host/qcow2/check.h"

#include <fmt/core.h>

#include "emu/host/qcow2/refcounts.h"

namespace glassbox::emu::qcow2 {

namespace {

constexpr u64 kMostClusters = 1 << 30;

class Checker {
public:
    Checker(RawDisk& file, const Header& header)
        : file_(file),
          header_(header),
          isUsed_(header.clustersFor(file.size())),
          isOwned_(isUsed_.size()),
          isCopied_(isUsed_.size()) {}

    void run();

private:
    [[noreturn]] void fail(std::string_view what, u64 offset, std::string_view cause) const {
        file_.file().fail(fmt::format("damaged: {} at {:#x} {}", what, offset, cause));
    }
    void use(std::string_view what, Extent extent, bool isShared);
    void useTable(std::string_view what, Extent extent);
    std::vector<u64> readTable(std::string_view what, Extent extent);
    void noteIfCopied(u64 entry);
    void checkData(u64 entry);
    void checkCount(u64 cluster, u64 count) const;
    void checkCounts(std::span<const u64> blocks);

    RawDisk& file_;
    const Header& header_;
    std::vector<bool> isUsed_, isOwned_;  // By cluster. One that is owned has a single user.
    std::vector<bool> isCopied_;          // Its entry lets it be written in place.
};

void Checker::use(std::string_view what, Extent extent, bool isShared) {
    if (extent.offset >= file_.size()) {
        fail(what, extent.offset, "lies past the end of the file, which may be truncated");
    }
    const u64 end = std::min<u64>(header_.clustersFor(extent.offset + extent.bytes), isUsed_.size());
    for (u64 cluster = extent.offset >> header_.clusterBits; cluster < end; ++cluster) {
        if (isShared ? isOwned_[cluster] : isUsed_[cluster]) {
            fail(what, extent.offset, "overlaps another part of the image");
        }
        isUsed_[cluster] = true;
        isOwned_[cluster] = !isShared;
    }
}

void Checker::useTable(std::string_view what, Extent extent) {
    if (extent.offset % header_.clusterBytes() != 0) {
        fail(what, extent.offset, "is not aligned");
    }
    use(what, extent, false);
    if (extent.bytes > file_.size() - extent.offset) {
        fail(what, extent.offset, "is truncated");
    }
}

std::vector<u64> Checker::readTable(std::string_view what, Extent extent) {
    useTable(what, extent);
    return readEntries(file_, extent.offset, extent.bytes / kEntryBytes);
}

void Checker::noteIfCopied(u64 entry) {
    if ((entry & kCopied) != 0) {
        isCopied_[(entry & kOffsetMask) >> header_.clusterBits] = true;
    }
}

void Checker::checkData(u64 entry) {
    const Extent extent = header_.extentOf(entry);
    const u64 allowed = kCopied | kOffsetMask | (header_.version == 3 ? kReadsAsZeros : 0);
    const bool isSound = (entry & kCompressed) != 0
                             ? (entry & kCopied) == 0
                             : (entry & ~allowed) == 0 && extent.offset % header_.clusterBytes() == 0;
    if (!isSound) {
        fail("a cluster", extent.offset, "has a malformed L2 entry");
    }
    if (extent.bytes != 0) {
        use("a cluster", extent, (entry & kCopied) == 0);
        noteIfCopied(entry);
    }
}

// With no snapshot, a count that is too high is only a leak.
void Checker::checkCount(u64 cluster, u64 count) const {
    if (count == 0 || (count > 1 && isCopied_[cluster] && header_.snapshotTable != 0)) {
        fail("a cluster", cluster << header_.clusterBits,
             fmt::format("is {}; repair it with qemu-img check -r all",
                         count == 0 ? "in use but counted as free" : "shared but marked as private"));
    }
}

void Checker::checkCounts(std::span<const u64> blocks) {
    const u64 perBlock = countsPerBlock(header_);
    for (u64 first = 0; first < isUsed_.size(); first += perBlock) {
        CountArray counts{header_, header_.clusterBytes()};
        if (const u64 index = first / perBlock; index < blocks.size() && blocks[index] != 0) {
            require(file_.read(blocks[index], counts.bytes()));
        }
        for (u64 cluster = first; cluster < std::min<u64>(first + perBlock, isUsed_.size()); ++cluster) {
            if (isUsed_[cluster]) {
                checkCount(cluster, counts.get(cluster - first));
            }
        }
    }
}

void Checker::run() {
    const u64 clusterBytes = header_.clusterBytes();
    useTable("the header", {0, clusterBytes});
    if (header_.snapshotTable != 0) {
        useTable("the snapshot table", {header_.snapshotTable, 1});
    }
    const std::vector<u64> blocks = readTable("the refcount table", header_.refcountTable);
    for (const u64 block : blocks) {
        if (block != 0) {
            useTable("a refcount block", {block, clusterBytes});
        }
    }
    for (const u64 entry : readTable("the L1 table", header_.l1Table)) {
        if ((entry & ~kCopied) != 0) {
            for (const u64 data : readTable("an L2 table", {entry & ~kCopied, clusterBytes})) {
                checkData(data);
            }
            noteIfCopied(entry);
        }
    }
    if (!file_.isReadOnly()) {
        checkCounts(blocks);
    }
}

}  // namespace

void checkTables(RawDisk& file, const Header& header) {
    if (header.size == 0 || header.clustersFor(file.size()) > kMostClusters) {
        file.file().fail(header.size == 0 ? "an empty disk" : "too large for its cluster size");
    }
    Checker{file, header}.run();
}

}  // namespace glassbox::emu::qcow2
