#include "devices/floppy/diskette.h"

#include <algorithm>
#include <array>

namespace glassbox::devices {

namespace {

using Format = Diskette::Format;
using enum Diskette::Rate;
using enum Diskette::DriveType;

constexpr std::array kFormats{
    Format{80, 2, 18, K500, HighDensity},     Format{80, 2, 9, K250, HighDensity},
    Format{80, 2, 20, K500, HighDensity},     Format{80, 2, 21, K500, HighDensity},
    Format{82, 2, 21, K500, HighDensity},     Format{80, 2, 15, K500, HighDensity5Inch},
    Format{40, 2, 9, K300, HighDensity5Inch}, Format{40, 2, 8, K300, HighDensity5Inch},
    Format{40, 1, 9, K300, HighDensity5Inch}, Format{40, 1, 8, K300, HighDensity5Inch},
    Format{80, 2, 36, M1, ExtraDensity},
};

// Any other size is taken for the largest format, as in QEMU.
const Format& formatOf(u64 bytes) {
    const auto* found = std::ranges::find(kFormats, bytes, &Format::bytes);
    return found != kFormats.end() ? *found : kFormats.back();
}

}  // namespace

Diskette::Diskette(std::shared_ptr<emu::Disk> image)
    : image_(std::move(image)), format_(image_ ? formatOf(image_->size()) : kFormats.front()) {}

bool Diskette::has(Place place) const {
    return isPresent() && place.cylinder < format_.cylinders && place.head < format_.heads &&
           place.sector >= 1 && place.sector <= format_.sectors;
}

u64 Diskette::offsetOf(Place place) const {
    return ((u64{place.cylinder} * format_.heads + place.head) * format_.sectors + place.sector - 1) *
           kSectorBytes;
}

bool Diskette::read(Place place, std::span<u8> into) const {
    std::ranges::fill(into, 0);
    return has(place) && (offsetOf(place) >= image_->size() || image_->read(offsetOf(place), into));
}

bool Diskette::write(Place place, std::span<const u8> bytes) const {
    return has(place) && offsetOf(place) < image_->size() && image_->write(offsetOf(place), bytes);
}

}  // namespace glassbox::devices
