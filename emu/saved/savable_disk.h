#pragma once

#include "emu/saved/saved_image.h"
#include "emu/time/present_keeper.h"

namespace glassbox::emu {

// A disk of the host's that a snapshot can hold, and show again as it was however its image changes.
//
// A restored guest goes on in the image while that is as it was saved. Otherwise the image holds later work,
// and is left alone: the guest sees the snapshot's copy, and its writes go to a new image. Failures are
// InputErrors.
class SavableDisk {
public:
    SavableDisk(std::string_view role, const DiskSpec& spec, Notify notify);
    SavableDisk(std::string_view role, const DiskSpec& spec, Notify notify, const ArchiveReader& snapshot,
                const std::string& key);
    SavableDisk(const SavableDisk&) = delete;
    SavableDisk& operator=(const SavableDisk&) = delete;

    std::shared_ptr<Disk> disk() const { return disk_; }
    // Null unless the guest's writes last.
    PresentKeeper* keeper() const { return keeper_.get(); }
    // For the user, once nothing more can be refused: why the image is not in use, if it would have been.
    const std::string& remark() const { return remark_; }
    // The images that it has or that it stands for, and their backing files.
    std::vector<DiskSpec> files() const;
    void requireFlushed() const;
    void save(ArchiveWriter& snapshot, const std::string& key) const;

private:
    class Lower;

    bool keepsWrites() const { return !spec_.isReadOnly && !spec_.isSnapshot; }
    std::shared_ptr<Disk> reopenImage(const SavedImage& saved, const ArchiveReader& snapshot);
    std::shared_ptr<Disk> reopenMadeUp(const SavedImage& saved);
    std::string openIfUnchanged(const SavedImage& saved);
    std::shared_ptr<Disk> openAsSaved(const SavedImage& saved);
    void stack(std::shared_ptr<Disk> contents, bool hasTemporaryWrites);
    std::string stemOfSideCopy() const;
    OpenImage findSideCopy() const;
    OpenImage makeSideCopy(Disk& contents, const OpenImage& base) const;
    std::shared_ptr<Disk> prepareForWrites(Disk& contents);

    const std::string role_;
    const DiskSpec spec_;
    const Notify notify_;
    OpenImage image_;  // None while the guest sees a copy.
    OpenImage base_;   // Of that copy.
    bool needsCopy_;   // In a snapshot, since the image may change or has changed.
    std::string remark_;

    // Of a restored disk.
    std::string formerPath_, savedHash_;
    std::string stem_;  // Of side images.
    bool isCopyMissing_ = false;

    // From the bottom up. There is an overlay or a keeper, or neither.
    std::shared_ptr<Disk> lower_;
    std::shared_ptr<OverlayDisk> overlay_;
    std::shared_ptr<PresentKeeper> keeper_;
    std::shared_ptr<Disk> disk_;
};

}  // namespace glassbox::emu
