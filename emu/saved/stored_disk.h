#pragma once

#include <map>
#include <memory>

#include "emu/io/disk.h"
#include "emu/saved/archive.h"

// Disks in snapshots and recordings. Each is known there by a key: the path that it was given, made unique.
namespace glassbox::emu {

// The fields of a record whose data lies at that offset of that disk.
struct DiskBlocks {
    std::string key;
    u64 offset = 0;

    void visitState(StateVisitor& v) { v("key", key)("offset", offset); }
};
using BlockMap = std::map<u64, const ArchiveReader::Record*>;  // By their offsets.
BlockMap blocksOf(const ArchiveReader& archive, std::string_view kind, const std::string& key);

// A read-only disk of those blocks. Between them lies `base`, or zeros if that is null.
std::shared_ptr<Disk> storedDisk(const ArchiveReader& archive, BlockMap blocks, u64 size,
                                 std::shared_ptr<Disk> base);

// The last of the extents that starts at this offset or before it, or else the first.
auto extentFrom(auto& extents, u64 offset) {
    const auto after = extents.upper_bound(offset);
    return after == extents.begin() ? after : std::prev(after);
}

// The fields of the record of that kind that has this key.
template <typename Fields>
std::optional<Fields> findDisk(const ArchiveReader& archive, std::string_view kind, const std::string& key) {
    for (const ArchiveReader::Record* record : archive.all(kind)) {
        if (auto fields = archive.fieldsOf<Fields>(*record); fields.key == key) {
            return fields;
        }
    }
    return std::nullopt;
}

// Throws InputError if there is none.
template <typename Fields>
Fields requireDisk(const ArchiveReader& archive, std::string_view kind, const std::string& key) {
    const std::optional<Fields> fields = findDisk<Fields>(archive, kind, key);
    if (!fields) {
        archive.fail("it does not describe the disk " + quote(key));
    }
    return *fields;
}

}  // namespace glassbox::emu
