#include "emu/host/qcow2/refcounts.h"

#include <endian.h>

#include <algorithm>
#include <array>
#include <utility>

namespace glassbox::emu::qcow2 {

namespace {

// Each batch of spare clusters is larger than the last, so that a long write needs few syncs.
constexpr u64 kFirstBatch = 256, kBatchGrowth = 4, kLargestBatch = 16'384, kLargestBatchBytes = 256 << 20;

}  // namespace

// Counts narrower than a byte fill it from its low end, and wider ones are big-endian.
u64 CountArray::get(u64 index) const {
    if (bits_ < 8) {
        return bitField(bytes_[index * bits_ / 8], index * bits_ % 8, bits_);
    }
    u64 count = 0;
    for (const u8 byte : std::span{bytes_}.subspan(index * bits_ / 8, bits_ / 8)) {
        count = count << 8 | byte;
    }
    return count;
}

void CountArray::set(u64 index, u64 count) {
    if (bits_ < 8) {
        bytes_[index * bits_ / 8] ^= (get(index) ^ count) << index * bits_ % 8;
    }
    for (unsigned byte = 0; byte < bits_ / 8; ++byte) {
        bytes_[(index + 1) * bits_ / 8 - 1 - byte] = count >> 8 * byte;
    }
}

Refcounts::Refcounts(RawDisk& file, const Header& header)
    : file_(file),
      header_(header),
      tablePlace_(header.refcountTable),
      table_(readEntries(file, tablePlace_.offset, tablePlace_.bytes / kEntryBytes)),
      end_(file.isDevice() ? 0 : header.clustersFor(file.size())) {
    // Clusters may have been left counted past the end of the file. On a device only the counts tell the end.
    const u64 perBlock = countsPerBlock(header);
    for (u64 index = end_ / perBlock; index < table_.size(); ++index) {
        if (table_[index] != 0) {
            CountArray counts{header, header.clusterBytes()};
            require(file.read(table_[index], counts.bytes()));
            for (u64 at = 0; at < perBlock; ++at) {
                end_ = counts.get(at) != 0 ? std::max(end_, index * perBlock + at + 1) : end_;
            }
        }
    }
}

u64 Refcounts::take(u64 count, const std::function<void(u64)>& fill) {
    if (count > spares_) {
        releaseSpares();
        batch_ = std::min({std::max(batch_ * kBatchGrowth, kFirstBatch), kLargestBatch,
                           header_.clustersFor(std::min(header_.size, kLargestBatchBytes))});
        if (!succeeds([&] { makeSpares(std::max(count, batch_)); })) {
            makeSpares(count);  // The file may have room for no more.
        }
    }
    const Extent taken{(end_ - spares_) << header_.clusterBits, count << header_.clusterBits};
    spares_ -= count;
    if (!succeeds([&] { fill(taken.offset); })) {
        release(taken);
        throw Failure{};
    }
    return taken.offset;
}

void Refcounts::makeSpares(u64 count) {
    const u64 offset = findRoom(count);
    require(file_.endWithZeros(offset, count << header_.clusterBits));
    claim(offset, count);
    require(file_.flush());
    spares_ = count;
}

void Refcounts::releaseSpares() {
    const u64 count = std::exchange(spares_, 0);
    change(end_ - count, count, -1);
    end_ -= count;
}

void Refcounts::trim() {
    if (std::exchange(batch_, 0) != 0) {
        releaseSpares();
        require(file_.endWithZeros(end_ << header_.clusterBits, 0));
    }
}

u64 Refcounts::findRoom(u64 count) {
    const u64 perBlock = countsPerBlock(header_);
    for (u64 index = end_ / perBlock; index <= (end_ + count - 1) / perBlock;) {
        if (index < table_.size() && table_[index] != 0) {
            ++index;
        } else {
            if (index < table_.size()) {
                addBlock(index);
            } else {
                growTable(index + 1);
            }
            index = end_ / perBlock;
        }
    }
    require(end_ + count <= kOffsetMask >> header_.clusterBits);
    return end_ << header_.clusterBits;
}

void Refcounts::claim(u64 offset, u64 count) {
    end_ = (offset >> header_.clusterBits) + count;
    change(offset >> header_.clusterBits, count, 1);
}

void Refcounts::release(Extent extent) {
    if (extent.bytes != 0) {
        const u64 first = extent.offset >> header_.clusterBits;
        change(first, header_.clustersFor(extent.offset + extent.bytes) - first, -1);
    }
}

void Refcounts::releaseRoom(Extent extent) {
    const u64 perBlock = countsPerBlock(header_), bits = header_.refcountBits;
    for (u64 cluster = extent.offset >> header_.clusterBits;
         cluster < header_.clustersFor(extent.offset + extent.bytes); ++cluster) {
        const u64 place = cluster % perBlock, firstByte = place * bits / 8;
        CountArray counts{header_, (bits + 7) / 8};
        require(file_.read(table_[cluster / perBlock] + firstByte, counts.bytes()));
        if (counts.get(place - firstByte * 8 / bits) == 0) {
            file_.punchHole(cluster << header_.clusterBits, header_.clusterBytes());
        }
    }
}

void Refcounts::change(u64 first, u64 count, int step) {
    const u64 perBlock = countsPerBlock(header_), bits = header_.refcountBits;
    while (count != 0) {
        const u64 index = first / perBlock, start = first % perBlock,
                  length = std::min(count, perBlock - start);
        require(index < table_.size() && table_[index] != 0);
        const u64 firstByte = start * bits / 8, skipped = start - firstByte * 8 / bits;
        CountArray counts{header_, ((start + length) * bits + 7) / 8 - firstByte};
        require(file_.read(table_[index] + firstByte, counts.bytes()));
        for (u64 at = skipped; at < skipped + length; ++at) {
            require(step > 0 || counts.get(at) != 0);
            counts.set(at, counts.get(at) + step);
        }
        require(file_.write(table_[index] + firstByte, counts.bytes()));
        first += length;
        count -= length;
    }
}

// The block goes into the next free cluster, which it counts itself if no earlier block does.
void Refcounts::addBlock(u64 index) {
    const u64 perBlock = countsPerBlock(header_), offset = end_ << header_.clusterBits;
    const bool countsItself = end_ / perBlock == index;
    CountArray counts{header_, header_.clusterBytes()};
    counts.set(end_ % perBlock, countsItself ? 1 : 0);
    require(file_.write(offset, counts.bytes()));
    if (countsItself) {
        ++end_;
    } else {
        claim(offset, 1);
    }
    if (index * kEntryBytes < tablePlace_.bytes) {
        require(file_.flush());
        writeEntries(file_, tablePlace_.offset + index * kEntryBytes, {&offset, 1});
    }
    table_[index] = offset;
}

// The new table and the blocks that only it lists take effect together, when the header names it.
void Refcounts::growTable(u64 leastEntries) {
    require(leastEntries * kEntryBytes <= kMostRefcountTableBytes);
    const u64 clusters =
        header_.clustersFor(std::min(2 * leastEntries * kEntryBytes, kMostRefcountTableBytes));
    const Extent old = tablePlace_;
    table_.resize(clusters * header_.entriesPerTable());
    try {
        const u64 offset = findRoom(clusters);
        writeEntries(file_, offset, table_);
        claim(offset, clusters);
        constexpr std::size_t kFieldBytes = sizeof(u64) + sizeof(u32);  // The offset, and then the clusters.
        const std::array<u64, 2> fields{htobe64(offset), htobe64(clusters << 32)};
        require(file_.flush() && file_.write(Header::kRefcountTableField,
                                             {reinterpret_cast<const u8*>(fields.data()), kFieldBytes}));
        tablePlace_ = {offset, table_.size() * kEntryBytes};
    } catch (const Failure&) {
        table_.resize(old.bytes / kEntryBytes);
        throw;
    }
    require(file_.flush());
    release(old);
}

}  // namespace glassbox::emu::qcow2
