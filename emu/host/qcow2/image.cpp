#include "emu/host/qcow2/image.h"

#include <algorithm>
#include <array>

#include "emu/host/qcow2/check.h"

namespace glassbox::emu::qcow2 {

namespace {

// A guest that has paused for less is likely to need its spare clusters again.
constexpr unsigned kQuietStepsBeforeTrim = 10;

enum class Content : u8 { Inherited, Zeros, Plain, Compressed };

Content contentOf(u64 entry) {
    if ((entry & kCompressed) != 0) {
        return Content::Compressed;
    }
    if ((entry & kReadsAsZeros) != 0) {
        return Content::Zeros;
    }
    return (entry & kOffsetMask) != 0 ? Content::Plain : Content::Inherited;
}

bool isWritableInPlace(u64 entry) { return contentOf(entry) == Content::Plain && (entry & kCopied) != 0; }

}  // namespace

Image::Image(std::unique_ptr<RawDisk> file, Header header, std::unique_ptr<Disk> backing,
             std::chrono::milliseconds tidyDelay)
    : file_(std::move(file)),
      header_(std::move(header)),
      backing_(std::move(backing)),
      pending_(*file_),
      tidier_(tidyDelay, [this] { return tidy(); }) {
    const bool isReadable = succeeds([&] {
        checkTables(*file_, header_);
        l1_ = readEntries(*file_, header_.l1Table.offset, header_.l1Table.bytes / kEntryBytes);
        if (!isReadOnly()) {
            refcounts_.emplace(*file_, header_);
        }
    });
    if (!isReadable) {
        file_->file().fail("unreadable");
    }
}

Image::~Image() {
    tidier_.stop();
    quietSteps_ = kQuietStepsBeforeTrim;
    while (tidy()) {
    }
}

bool Image::flush() {
    const std::lock_guard turn{syncMutex_};
    std::unique_lock lock{mutex_};
    return isReadOnly() || succeeds([&] {
               if (pending_.hasEntries()) {
                   pending_.advance(*refcounts_, lock);
               }
               pending_.advance(*refcounts_, lock);
           });
}

bool Image::tidy() {
    const std::lock_guard turn{syncMutex_};
    std::unique_lock lock{mutex_};
    if (!pending_.isEmpty()) {
        return succeeds([&] { pending_.advance(*refcounts_, lock); });
    }
    if (++quietSteps_ < kQuietStepsBeforeTrim) {
        return true;
    }
    if (refcounts_) {
        succeeds([&] { refcounts_->trim(); });
    }
    return false;
}

bool Image::isBlank(u64 entry) const {
    return contentOf(entry) == Content::Zeros || (contentOf(entry) == Content::Inherited && !backing_);
}

void Image::forEachRun(u64 offset, u64 bytes, auto continues, auto visit) {
    for (const u64 end = offset + bytes; offset < end;) {
        const u64 index = offset / tableSpan(), stop = std::min(end, (index + 1) * tableSpan());
        const u64 table = l1_[index] & kOffsetMask, first = offset >> header_.clusterBits;
        const u64 count = header_.clustersFor(stop) - first;
        const std::vector<u64> entries =
            table == 0 ? std::vector<u64>(count)
                       : pending_.read(table + first % header_.entriesPerTable() * kEntryBytes, count);
        for (u64 start = 0, next = 1; start < count; start = next++) {
            while (next < count && continues(entries[next - 1], entries[next])) {
                ++next;
            }
            const u64 length = std::min(stop, (first + next) << header_.clusterBits) - offset;
            visit(Run{offset, length, std::span{entries}.subspan(start, next - start)});
            offset += length;
        }
    }
}

bool Image::read(u64 offset, std::span<u8> into) {
    const std::lock_guard lock{mutex_};
    return succeeds([&] { load(offset, into); });
}

void Image::load(u64 offset, std::span<u8> into) {
    const u64 bytes = std::min<u64>(into.size(), size() - std::min(offset, size()));
    std::ranges::fill(into.subspan(bytes), 0);
    const auto continues = [this](u64 previous, u64 entry) {
        const Content content = contentOf(entry);
        return content == contentOf(previous) && content != Content::Compressed &&
               (content != Content::Plain || follows(previous, entry));
    };
    forEachRun(offset, bytes, continues,
               [&](const Run& run) { loadRun(run, into.subspan(run.offset - offset, run.bytes)); });
}

void Image::loadRun(const Run& run, std::span<u8> into) {
    const u64 entry = run.entries[0], skipped = run.offset % header_.clusterBytes();
    const Content content = contentOf(entry);
    const Extent extent = header_.extentOf(entry);
    if (content == Content::Plain) {
        require(file_->read(extent.offset + skipped, into));
    } else if (content == Content::Compressed) {
        if (unpackedEntry_ != entry) {
            std::vector<u8> packed(extent.bytes);
            unpackedEntry_ = 0;
            unpacked_.resize(header_.clusterBytes());
            require(file_->read(extent.offset, packed));
            decompress(header_, packed, unpacked_);
            unpackedEntry_ = entry;
        }
        std::copy_n(unpacked_.begin() + skipped, into.size(), into.begin());
    } else if (content == Content::Inherited && backing_) {
        require(backing_->read(run.offset, into));
    } else {
        std::ranges::fill(into, 0);
    }
}

bool Image::write(u64 offset, std::span<const u8> bytes) {
    const u64 end = header_.clustersFor(size()) << header_.clusterBits;
    std::unique_lock lock{mutex_};
    if (isReadOnly() || offset > end || bytes.size() > end - offset ||
        !succeeds([&] { store(offset, bytes); })) {
        return false;
    }
    // In the other modes a flush is due now, or costs nothing.
    const bool mayEnd = !pending_.hasEntries() || file_->cache() == DiskSpec::Cache::WriteBack;
    lock.unlock();
    return mayEnd || flush();
}

// They vouch for extensions, such as bitmaps, that we do not keep up.
void Image::dropAutoclearBits() {
    if (header_.hasAutoclearBits) {
        writeEntries(*file_, Header::kAutoclearField, std::array<u64, 1>{});
        require(file_->flush());
        header_.hasAutoclearBits = false;
    }
}

// In version 2 no entry can hide a backing file's data.
bool Image::zero(u64 offset, u64 bytes, Room room) {
    const u64 cluster = header_.clusterBytes(),
              end = std::min(offset + bytes, header_.clustersFor(size()) * cluster);
    const u64 first = header_.clustersFor(offset) * cluster, last = end - end % cluster;
    if (isReadOnly() || room == Room::Keep || first >= last || (backing_ && header_.version < 3)) {
        return Disk::zero(offset, bytes, room);
    }
    return succeeds([&] { unlink(first, last - first); }) && Disk::zero(offset, first - offset, room) &&
           Disk::zero(last, end - last, room) && (file_->cache() == DiskSpec::Cache::WriteBack || flush());
}

// The new entries point to nothing, so they go to the file at once. None may be waiting, or it would later
// take the place of one of them.
void Image::unlink(u64 offset, u64 bytes) {
    const std::lock_guard turn{syncMutex_};
    std::unique_lock lock{mutex_};
    dropAutoclearBits();
    if (pending_.hasEntries()) {
        pending_.advance(*refcounts_, lock);
    }
    const auto isAlike = [this](u64 previous, u64 entry) { return isBlank(previous) == isBlank(entry); };
    forEachRun(offset, bytes, isAlike, [&](const Run& run) {
        if (isBlank(run.entries[0])) {
            return;
        }
        tidier_.request();
        writeEntries(*file_, ownEntry(run.offset),
                     std::vector<u64>(run.entries.size(), backing_ ? kReadsAsZeros : 0));
        for (const u64 entry : run.entries) {
            pending_.release(header_.extentOf(entry));
        }
    });
}

u64 Image::ownEntry(u64 offset) {
    return ownTable(offset / tableSpan()) +
           (offset >> header_.clusterBits) % header_.entriesPerTable() * kEntryBytes;
}

void Image::store(u64 offset, std::span<const u8> bytes) {
    dropAutoclearBits();
    const auto continues = [this](u64 previous, u64 entry) {
        return isWritableInPlace(entry) ? follows(previous, entry)
                                        : !isWritableInPlace(previous) && isBlank(previous) == isBlank(entry);
    };
    forEachRun(offset, bytes.size(), continues, [&](const Run& run) {
        const std::span part = bytes.subspan(run.offset - offset, run.bytes);
        if (const u64 entry = run.entries[0]; isWritableInPlace(entry)) {
            require(file_->write((entry & kOffsetMask) + run.offset % header_.clusterBytes(), part));
        } else {
            storeAfresh(run, part);
        }
    });
}

void Image::storeAfresh(const Run& run, std::span<const u8> bytes) {
    quietSteps_ = 0;
    tidier_.request();
    const u64 firstEntry = ownEntry(run.offset);
    const u64 place = refcounts_->take(run.entries.size(), [&](u64 at) { fill(at, run, bytes); });
    link(firstEntry, place, run.entries, isBlank(run.entries[0]));
}

void Image::fill(u64 place, const Run& run, std::span<const u8> bytes) {
    const auto copy = [&](u64 from, u64 to, u64 count) {
        if (count != 0 && !isBlank(run.entries[0])) {
            std::vector<u8> kept(count);
            load(from, kept);
            require(file_->write(to, kept));
        }
    };
    const u64 head = run.offset % header_.clusterBytes(), end = run.offset + run.bytes;
    copy(run.offset - head, place, head);
    require(file_->write(place + head, bytes));
    copy(end, place + head + run.bytes, -end % header_.clusterBytes());
}

void Image::link(u64 offset, u64 place, std::span<const u64> old, bool wereBlank) {
    std::vector<u64> entries;
    while (entries.size() < old.size()) {
        entries.push_back(kCopied | (place + (entries.size() << header_.clusterBits)));
    }
    if (wereBlank) {
        writeEntries(*file_, offset, entries);
    } else {
        pending_.write(offset, entries);
    }
    for (const u64 entry : old) {
        pending_.release(header_.extentOf(entry));
    }
}

// A snapshot counts the clusters of a table that it shares, so a copy of the table adds no reference to them.
// An empty table is written out too, so that a full host disk fails this write and not a later flush.
u64 Image::ownTable(u64 index) {
    const u64 old = l1_[index] & kOffsetMask, count = header_.entriesPerTable();
    if (old != 0 && (l1_[index] & kCopied) != 0) {
        return old;
    }
    const u64 place = refcounts_->take(1, [&](u64 at) {
        writeEntries(*file_, at, old != 0 ? readEntries(*file_, old, count) : std::vector<u64>(count));
    });
    link(header_.l1Table.offset + index * kEntryBytes, place, {&old, 1}, old == 0);
    l1_[index] = kCopied | place;
    return place;
}

// It looks at a few entries at a time, since the caller comes back after each piece of data.
u64 Image::nextData(u64 offset) {
    constexpr u64 kClustersAtOnce = 512;
    const std::lock_guard lock{mutex_};
    u64 found = size();
    const auto look = [&](const Run& run) {
        const Content content = contentOf(run.entries[0]);
        if (content == Content::Plain || content == Content::Compressed) {
            found = std::min(found, run.offset);
        } else if (content == Content::Inherited && backing_ && found > run.offset &&
                   run.offset < backing_->size()) {
            const u64 below = backing_->nextData(run.offset);
            found = below < std::min(run.offset + run.bytes, backing_->size()) ? below : found;
        }
    };
    const auto isAlike = [](u64 previous, u64 entry) { return contentOf(previous) == contentOf(entry); };
    for (u64 bytes = 0; offset < found; offset += bytes) {
        const bool hasTable = (l1_[offset / tableSpan()] & kOffsetMask) != 0;
        bytes = std::min(size() - offset, hasTable ? kClustersAtOnce << header_.clusterBits
                                                   : tableSpan() - offset % tableSpan());
        if (!succeeds([&] { forEachRun(offset, bytes, isAlike, look); })) {
            return offset;
        }
    }
    return found;
}

}  // namespace glassbox::emu::qcow2
