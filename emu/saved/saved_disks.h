#pragma once

#include <map>

#include "emu/host/media.h"
#include "emu/host/overlay_disk.h"
#include "emu/saved/archive.h"

// Disks in snapshots and recordings. Each is known there by a key: the path that it was given, made unique.
namespace glassbox::emu {

// An image on the host, perhaps under an overlay. A snapshot holds the overlay, and a hash of the image.
class SavableDisk {
public:
    SavableDisk(std::string_view role, const DiskSpec& spec);
    // Finds the image. Throws InputError if it is not as it was.
    SavableDisk(std::string_view role, DiskSpec spec, const ArchiveReader& snapshot, const std::string& key);

    std::shared_ptr<Disk> disk() const { return overlay_ ? overlay_ : image_; }
    void save(ArchiveWriter& snapshot, const std::string& key) const;

private:
    void open(const DiskSpec& spec);
    std::string hashOfImage() const;

    std::string role_;
    DiskSpec spec_;
    std::shared_ptr<Disk> image_;
    std::shared_ptr<OverlayDisk> overlay_;
};

// Adds to the recording whatever is read from the disk that has been neither read nor written before.
std::shared_ptr<Disk> recordDisk(std::shared_ptr<Disk> disk, ArchiveWriter& recording,
                                 const std::string& key);
// A disk of those reads, with zeros between them. Writes to it are temporary.
std::shared_ptr<Disk> replayDisk(const ArchiveReader& recording, const std::string& key);

// The fields of a record of the kind "blocks", whose data lies at that offset of that disk.
struct DiskBlocks {
    std::string key;
    u64 offset = 0;

    void visitState(StateVisitor& v) { v("key", key)("offset", offset); }
};
// By their offsets.
std::map<u64, const ArchiveReader::Record*> blocksOf(const ArchiveReader& archive, const std::string& key);

// The fields of the record of that kind that has this key. Throws InputError if there is none.
template <typename Fields>
Fields findDisk(const ArchiveReader& archive, std::string_view kind, const std::string& key) {
    for (const ArchiveReader::Record* record : archive.all(kind)) {
        if (auto fields = archive.fieldsOf<Fields>(*record); fields.key == key) {
            return fields;
        }
    }
    archive.fail("it does not describe the disk " + quote(key));
}

}  // namespace glassbox::emu
