#include "emu/saved/savable_disk.h"

#include <fmt/core.h>

#include <filesystem>
#include <utility>

#include "emu/host/disk_parts.h"
#include "emu/host/made_up_disk.h"
#include "emu/host/media.h"
#include "emu/host/paths.h"
#include "emu/io/disk_filter.h"
#include "emu/saved/stored_disk.h"

namespace glassbox::emu {

namespace {

namespace fs = std::filesystem;

class ReadOnlyDisk final : public DiskFilter {
public:
    using DiskFilter::DiskFilter;

    bool isReadOnly() const override { return true; }
    bool write(u64, std::span<const u8>) override { return false; }
};

}  // namespace

// A guest that never writes leaves no file behind, so the place for writes is made at the first.
class SavableDisk::Lower final : public Disk {
public:
    Lower(SavableDisk& owner, std::shared_ptr<Disk> contents) : owner_(owner), inner_(std::move(contents)) {}

    u64 size() const override { return inner_->size(); }
    bool isReadOnly() const override { return false; }
    bool read(u64 offset, std::span<u8> into) override { return inner_->read(offset, into); }
    bool flush() override { return inner_->flush(); }
    u64 nextData(u64 offset) override { return inner_->nextData(offset); }

    bool write(u64 offset, std::span<const u8> bytes) override {
        return makeWritable() && inner_->write(offset, bytes);
    }
    bool zero(u64 offset, u64 bytes, Room room) override {
        return makeWritable() && inner_->zero(offset, bytes, room);
    }

private:
    bool makeWritable() {
        if (!std::exchange(hasTried_, true)) {
            try {
                inner_ = owner_.prepareForWrites(*inner_);
                isWritable_ = true;
            } catch (const InputError& cause) {
                owner_.notify_(fmt::format("the guest's writes to the {} {} fail: {}", owner_.role_,
                                           quote(owner_.spec_.path), cause.what()));
            }
        }
        return isWritable_;
    }

    SavableDisk& owner_;
    std::shared_ptr<Disk> inner_;
    bool hasTried_ = false, isWritable_ = false;
};

SavableDisk::SavableDisk(std::string_view role, const DiskSpec& spec, Notify notify)
    : role_(role),
      spec_(spec),
      notify_(std::move(notify)),
      image_(isMadeUp(spec.path) ? openMadeUp(role, spec, notify_) : openImage(role, spec)),
      needsCopy_(keepsWrites() || isMadeUp(spec.path)) {
    stack(image_.disk, false);
}

SavableDisk::SavableDisk(std::string_view role, const DiskSpec& spec, Notify notify,
                         const ArchiveReader& snapshot, const std::string& key)
    : role_(role), spec_(spec), notify_(std::move(notify)), needsCopy_(keepsWrites()) {
    const SavedImage saved{snapshot, key};
    formerPath_ = spec.location.empty() ? saved.locate().path : spec.location;
    savedHash_ = saved.hash();
    stem_ = fs::path(folderOf(snapshot.path())) / fs::path(spec.path).filename();
    isCopyMissing_ = !saved.hasCopy();
    needsCopy_ |= saved.hasCopy();

    const std::shared_ptr<Disk> contents =
        isMadeUp(spec.path) && saved.hasCopy() ? reopenMadeUp(saved) : reopenImage(saved, snapshot);
    const BlockMap written = blocksOf(snapshot, "blocks", key);
    stack(contents, !written.empty());
    for (const auto& [offset, record] : written) {
        if (offset >= contents->size() || !overlay_->write(offset, snapshot.data(*record))) {
            snapshot.fail(
                fmt::format("its writes to the {} {} could not be restored", role, quote(formerPath_)));
        }
    }
}

std::shared_ptr<Disk> SavableDisk::reopenImage(const SavedImage& saved, const ArchiveReader& snapshot) {
    const std::string objection = openIfUnchanged(saved);
    std::shared_ptr<Disk> contents = image_.disk ? image_.disk : openAsSaved(saved);
    if (!contents) {
        snapshot.fail(objection);
    }
    if (!image_.disk && keepsWrites()) {
        remark_ = fmt::format("{}; the guest sees that disk as it was saved", objection);
    }
    return contents;
}

// The guest sees the snapshot's copy. Its writes reach a folder only if the command line has named one.
std::shared_ptr<Disk> SavableDisk::reopenMadeUp(const SavedImage& saved) {
    std::shared_ptr<Disk> copy = saved.openCopy({});
    DiskSpec named = spec_;
    named.path = spec_.path.starts_with(kNullDiskPath) ? spec_.path : spec_.location;
    if (!keepsWrites() || !isMadeUp(named.path)) {
        return copy;
    }
    image_ = openMadeUp(role_, named, notify_, copy.get());
    return image_.disk;
}

// Returns why not.
std::string SavableDisk::openIfUnchanged(const SavedImage& saved) {
    if (spec_.location.empty()) {
        return {};
    }
    DiskSpec found = spec_;
    found.path = spec_.location;
    try {
        OpenImage image = openImage(role_, found);
        if (hashOf(*image.disk) == saved.hash()) {
            image_ = std::move(image);
        }
    } catch (const InputError& cause) {
        return cause.what();
    }
    return fmt::format("the {} {} has changed since the snapshot was saved", role_, quote(found.path));
}

// Null if there is no copy.
std::shared_ptr<Disk> SavableDisk::openAsSaved(const SavedImage& saved) {
    needsCopy_ = true;
    if (!saved.hasCopy()) {
        base_ = findSideCopy();
        return base_.disk;
    }
    std::vector<DiskSpec> chain;
    try {
        DiskSpec found = spec_;
        found.path = spec_.location;
        chain = requireChain(role_, found);
    } catch (const InputError&) {
        // The snapshot knows where the base is too.
    }
    base_ = saved.openBase(chain, spec_.backingRules);
    return saved.openCopy(base_);
}

void SavableDisk::stack(std::shared_ptr<Disk> contents, bool hasTemporaryWrites) {
    disk_ = lower_ = std::move(contents);
    if (hasTemporaryWrites || (spec_.isSnapshot && !spec_.isReadOnly)) {
        disk_ = overlay_ = std::make_shared<OverlayDisk>(lower_);
    } else if (keepsWrites()) {
        lower_ = std::make_shared<Lower>(*this, lower_);
        disk_ = keeper_ = std::make_shared<PresentKeeper>(lower_, image_, notify_);
    }
    if (spec_.isReadOnly) {
        disk_ = std::make_shared<ReadOnlyDisk>(disk_);
    }
}

std::string SavableDisk::stemOfSideCopy() const { return stem_ + ".saved-" + savedHash_.substr(0, 12); }

// Every restore that needs the saved disk as an image shares one.
OpenImage SavableDisk::findSideCopy() const {
    DiskSpec spec{.format = DiskSpec::Format::Qcow2,
                  .isReadOnly = true,
                  .backingRules = {spec_.backingRules.allowed, folderOf(stem_)}};
    for (const DiskSpec& link : base_.chain) {
        spec.backingRules.allowed.push_back(link.path);
    }
    std::error_code ignored;
    for (const std::string& stem : {stemOfSideCopy(), fs::path(stemOfSideCopy()).filename().string()}) {
        for (unsigned number = 1; fs::exists(spec.path = sideImagePath(stem, number), ignored); ++number) {
            try {
                if (OpenImage copy = openImage(role_, spec); hashOf(*copy.disk) == savedHash_) {
                    return copy;
                }
            } catch (const InputError&) {
                // It is still being written, or never was finished.
            }
        }
    }
    return {};
}

OpenImage SavableDisk::makeSideCopy(Disk& contents, const OpenImage& base) const {
    if (OpenImage found = findSideCopy(); found.disk) {
        return found;
    }
    OpenImage copy = makeSideImage(stemOfSideCopy(), contents.size(), base);
    bool isWhole = true;
    forEachDifference(contents, base.disk.get(), [&](u64 offset, std::span<const u8> bytes) {
        isWhole = isWhole && copy.disk->write(offset, bytes);
    });
    std::error_code ignored;
    if (!isWhole || !copy.disk->flush()) {
        fs::remove(copy.path(), ignored);
        throw InputError(fmt::format("{} could not be written", quote(copy.path())));
    }
    copy.disk.reset();  // Its lock would keep other runs out.
    fs::permissions(copy.path(), fs::perms::owner_read, ignored);
    copy.chain.front().isReadOnly = true;
    return {copy.chain, openChain(role_, copy.chain)};
}

std::shared_ptr<Disk> SavableDisk::prepareForWrites(Disk& contents) {
    if (!image_.disk) {
        image_ = makeSideImage(stem_ + ".restored", contents.size(), makeSideCopy(contents, base_));
        notify_(fmt::format("the guest's writes are kept in {}, and {} stays as it is", quote(image_.path()),
                            quote(formerPath_)));
    } else if (isCopyMissing_) {
        notify_(fmt::format("the snapshot holds no copy of {}, so one is kept for it in {}",
                            quote(image_.path()), quote(makeSideCopy(contents, {}).path())));
    }
    return image_.disk;
}

std::vector<DiskSpec> SavableDisk::files() const {
    std::vector<DiskSpec> all = image_.disk ? image_.chain : std::vector<DiskSpec>{{.path = formerPath_}};
    all.insert(all.end(), base_.chain.begin(), base_.chain.end());
    return all;
}

void SavableDisk::requireFlushed() const { emu::requireFlushed(*lower_, role_, spec_); }

void SavableDisk::save(ArchiveWriter& snapshot, const std::string& key) const {
    requireFlushed();
    OpenImage base;
    if (needsCopy_) {
        base = image_.disk ? openBackingOf(image_.chain) : base_;
    }
    SavedImage::save(snapshot, key, image_.disk ? image_.path() : formerPath_, keeper_ ? *keeper_ : *lower_,
                     needsCopy_ ? &base : nullptr);
    const auto add = [&](u64 offset, std::span<const u8> bytes) {
        snapshot.add("blocks", DiskBlocks{key, offset}, bytes);
        return true;
    };
    if (overlay_ && !overlay_->forEachWritten(kArchivePartBytes, add)) {
        refuseDisk(role_, spec_, "its temporary file is unreadable");
    }
}

}  // namespace glassbox::emu
