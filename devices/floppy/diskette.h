#pragma once

#include <memory>

#include "emu/io/disk.h"

namespace glassbox::devices {

// An image of a floppy disk. Its size tells its format.
class Diskette {
public:
    static constexpr u32 kSectorBytes = 512;

    enum class Rate : u8 { K500, K300, K250, M1 };  // In bits a second, as the controller numbers them.
    enum class DriveType : u8 { HighDensity5Inch = 2, HighDensity = 4, ExtraDensity };  // As in CMOS.
    struct Format {
        u8 cylinders, heads, sectors;
        Rate rate;
        DriveType drive;

        constexpr u64 bytes() const { return u64{cylinders} * heads * sectors * kSectorBytes; }
    };
    struct Place {
        u8 cylinder, head, sector;
    };

    // The drive is empty if the image is null.
    explicit Diskette(std::shared_ptr<emu::Disk> image);

    bool isPresent() const { return image_ != nullptr; }
    bool isProtected() const { return isPresent() && image_->isReadOnly(); }
    const Format& format() const { return format_; }
    bool has(Place place) const;
    // An image may be shorter than its format. The sectors that it lacks read as zeros, and take no writes.
    bool read(Place place, std::span<u8> into) const;
    bool write(Place place, std::span<const u8> bytes) const;
    bool flush() const { return !isPresent() || image_->flush(); }

private:
    u64 offsetOf(Place place) const;

    std::shared_ptr<emu::Disk> image_;
    Format format_;
};

}  // namespace glassbox::devices
