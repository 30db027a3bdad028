#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "emu/digest.h"
#include "emu/saved/saved_disks.h"

namespace glassbox::emu {

namespace {

namespace fs = std::filesystem;

struct ImageFields {
    std::string key;
    std::string absolutePath;
    std::string relativePath;  // From the snapshot's folder.
    std::string hash;

    void visitState(StateVisitor& v) {
        v("key", key)("absolutePath", absolutePath)("relativePath", relativePath)("hash", hash);
    }
};

fs::path folderOf(const std::string& path) { return fs::weakly_canonical(fs::absolute(path)).parent_path(); }

// A snapshot may have been moved, with its image or without.
std::string locate(const ImageFields& image, const std::string& givenPath, const fs::path& folder) {
    for (const fs::path& path :
         {(folder / image.relativePath).lexically_normal(), fs::path(image.absolutePath), fs::path(givenPath),
          folder / fs::path(givenPath).filename()}) {
        if (std::error_code ignored; fs::exists(path, ignored)) {
            return path;
        }
    }
    return image.absolutePath;
}

}  // namespace

std::map<u64, const ArchiveReader::Record*> blocksOf(const ArchiveReader& archive, const std::string& key) {
    std::map<u64, const ArchiveReader::Record*> found;
    for (const ArchiveReader::Record* record : archive.all("blocks")) {
        if (const auto blocks = archive.fieldsOf<DiskBlocks>(*record); blocks.key == key) {
            found.emplace(blocks.offset, record);
        }
    }
    return found;
}

SavableDisk::SavableDisk(std::string_view role, const DiskSpec& spec) : role_(role) { open(spec); }

SavableDisk::SavableDisk(std::string_view role, DiskSpec spec, const ArchiveReader& snapshot,
                         const std::string& key)
    : role_(role) {
    const auto image = findDisk<ImageFields>(snapshot, "image", key);
    spec.path = locate(image, spec.path, folderOf(snapshot.path()));
    open(spec);
    if (hashOfImage() != image.hash) {
        snapshot.fail(
            fmt::format("the {} {} has changed since the snapshot was saved", role, quote(spec.path)));
    }
    for (const auto& [offset, record] : blocksOf(snapshot, key)) {
        if (!overlay_ || offset >= image_->size() || !overlay_->write(offset, snapshot.data(*record))) {
            snapshot.fail(
                fmt::format("its writes to the {} {} could not be restored", role, quote(spec.path)));
        }
    }
}

void SavableDisk::open(const DiskSpec& spec) {
    spec_ = spec;
    image_ = openDiskImage(role_, spec);
    if (spec.isSnapshot && !spec.isReadOnly) {
        overlay_ = std::make_shared<OverlayDisk>(image_);
    }
}

// Of what the guest would read, so that it does not matter how a copy of the image is stored.
std::string SavableDisk::hashOfImage() const {
    constexpr u64 kChunkBytes = 256 << 10;
    Digest digest;
    u64 size = image_->size();
    digest("size", size);
    std::vector<u8> chunk(kChunkBytes);
    for (u64 offset = 0; offset < size && (offset = image_->nextData(offset)) < size; offset += kChunkBytes) {
        offset -= offset % kChunkBytes;
        const std::span part = std::span{chunk}.first(std::min(kChunkBytes, size - offset));
        if (!image_->read(offset, part)) {
            refuseDisk(role_, spec_, "unreadable");
        }
        if (!isAllZeros(part)) {
            digest("offset", offset).bytes("contents", part);
        }
    }
    return digest.hex();
}

void SavableDisk::save(ArchiveWriter& snapshot, const std::string& key) const {
    constexpr u64 kBlock = OverlayDisk::kBlockBytes;
    if (!image_->flush()) {
        refuseDisk(role_, spec_, "could not be written");
    }
    const fs::path path = fs::weakly_canonical(fs::absolute(spec_.path));
    snapshot.add("image",
                 ImageFields{key, path, path.lexically_relative(folderOf(snapshot.path())), hashOfImage()});
    for (u64 offset = 0; overlay_ && offset < overlay_->endOfWrites();) {
        u64 length = 0;
        while (length < kArchivePartBytes && overlay_->holds(offset + length)) {
            length += kBlock;
        }
        if (std::vector<u8> blocks(length); length != 0) {
            if (!overlay_->read(offset, blocks)) {
                refuseDisk(role_, spec_, "its temporary file is unreadable");
            }
            snapshot.add("blocks", DiskBlocks{key, offset}, blocks);
        }
        offset += std::max(length, kBlock);
    }
}

}  // namespace glassbox::emu
