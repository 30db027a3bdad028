#include "devices/paravirtual/ramfb.h"

#include <algorithm>

#include "devices/vga/render.h"
#include "emu/bus/dma_limit.h"

namespace glassbox::devices {

namespace {

constexpr u64 kWidest = 8192, kMostPixels = 1 << 25;

// As Linux's drm_fourcc.h names them. Green is the second byte in each.
struct PixelFormat {
    std::string_view code;
    unsigned bytes, red, blue;
};
constexpr std::array kFormats{
    PixelFormat{"XR24", 4, 2, 0}, PixelFormat{"AR24", 4, 2, 0}, PixelFormat{"RG24", 3, 2, 0},
    PixelFormat{"XB24", 4, 0, 2}, PixelFormat{"AB24", 4, 0, 2}, PixelFormat{"BG24", 3, 0, 2},
};

struct Settings {
    explicit Settings(std::span<const u8> file)
        : address(bigEndian(file, 0, 8)),
          width(bigEndian(file, 16, 4)),
          height(bigEndian(file, 20, 4)),
          stride(bigEndian(file, 24, 4)),
          format(std::ranges::find(kFormats, bigEndian(file, 8, 4), [](const PixelFormat& each) {
              return littleEndian(Bytes{}.text(each.code), 0, 4);
          })) {}

    bool isValid() const {
        return format != kFormats.end() && std::max(width, height) <= kWidest && width * height != 0 &&
               width * height <= kMostPixels;
    }

    u64 address, width, height;
    u64 stride;  // With 0, rows have no gap.
    const PixelFormat* format;
};

// The source is the settings and then the rows.
emu::Frame draw(std::span<const u8> source) {
    const Settings settings{source};
    const PixelFormat& format = *settings.format;
    emu::Frame frame{static_cast<unsigned>(settings.width), static_cast<unsigned>(settings.height),
                     std::vector<u32>(settings.width * settings.height)};
    const u8* bytes = &source[Ramfb::kSettingsBytes];
    for (u32& pixel : frame.pixels) {
        pixel = bytes[format.red] << 16 | bytes[1] << 8 | bytes[format.blue];
        bytes += format.bytes;
    }
    return frame;
}

}  // namespace

emu::Picture Ramfb::capture() const {
    const Settings settings{settings_};
    if (!settings.isValid()) {
        return former_ != nullptr ? former_->capture() : vga::blankPicture();
    }
    const u64 rowBytes = settings.width * settings.format->bytes;
    const u64 stride = settings.stride != 0 ? settings.stride : rowBytes;
    const auto offset = bus_.ramOffset(settings.address, stride * (settings.height - 1) + rowBytes);
    if (!offset || settings.address >= emu::kDmaLimit) {
        return vga::blankPicture();
    }
    emu::Picture picture{std::vector<u8>(kSettingsBytes + rowBytes * settings.height), draw};
    auto next = std::ranges::copy(settings_, picture.source.begin()).out;
    for (u64 row = 0; row < settings.height; ++row) {
        next = std::ranges::copy(bus_.ram().view(*offset + row * stride, rowBytes), next).out;
    }
    return picture;
}

}  // namespace glassbox::devices
