#pragma once

#include <set>

#include "emu/base/notify.h"
#include "emu/host/overlay_disk.h"
#include "emu/host/side_image.h"

namespace glassbox::emu {

// A disk that can show the past while its image stays in the present. So however the run ends, the image
// holds the last that the guest wrote.
class PresentKeeper final : public Disk {
public:
    // `host` is the image that the disk's writes go to, by the time that it has had any.
    PresentKeeper(std::shared_ptr<Disk> image, const OpenImage& host, Notify notify);

    // Writes go to a temporary file from now on. Throws InputError.
    void enterPast();
    // The writes since then have led back to what the image holds.
    void returnToPresent();
    // The past that it shows becomes the present. What the image held until now is kept in a side image.
    void abandonFuture();

    u64 size() const override { return image_->size(); }
    bool isReadOnly() const override { return image_->isReadOnly(); }
    bool read(u64 offset, std::span<u8> into) override { return shown().read(offset, into); }
    bool write(u64 offset, std::span<const u8> bytes) override;
    bool zero(u64 offset, u64 bytes, Room room) override;
    bool flush() override;
    u64 nextData(u64 offset) override { return shown().nextData(offset); }

private:
    // It is backed by the image, so it takes a copy of each cluster before the image's changes.
    struct Abandoned {
        OpenImage image;
        std::set<u64> copied;  // Cluster numbers.

        bool preserve(u64 offset, u64 bytes);
    };

    Disk& shown() const { return past_ ? *past_ : *image_; }
    bool writeImage(u64 offset, std::span<const u8> bytes);
    void keepFuture();
    void keepWholeFuture();

    const std::shared_ptr<Disk> image_;
    const OpenImage& host_;
    const Notify notify_;
    std::unique_ptr<OverlayDisk> past_;
    std::vector<Abandoned> abandoned_;
    bool isStuck_ = false;  // The image could not follow an edit in the past.
};

}  // namespace glassbox::emu
