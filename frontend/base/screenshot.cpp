#include "frontend/base/screenshot.h"

#include <fmt/core.h>
#include <png.h>

#include "devices/bytes.h"
#include "emu/base/input_error.h"

namespace glassbox::frontend {

namespace {

constexpr std::string_view kPng = ".png", kPpm = ".ppm";

std::vector<u8> encodePng(const emu::Frame& frame, const devices::Bytes& rgb) {
    png_image image{
        .version = PNG_IMAGE_VERSION, .width = frame.width, .height = frame.height, .format = PNG_FORMAT_RGB};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    std::vector<u8> encoded(size);
    if (png_image_write_to_memory(&image, encoded.data(), &size, 0, rgb.data(), 0, nullptr) == 0) {
        throw emu::InputError(fmt::format("--screenshot: {}", image.message));
    }
    encoded.resize(size);
    return encoded;
}

}  // namespace

bool isImageName(std::string_view name) { return name.ends_with(kPng) || name.ends_with(kPpm); }

std::vector<u8> encodeImage(const emu::Frame& frame, std::string_view name) {
    devices::Bytes rgb;
    for (const u32 pixel : frame.pixels) {
        rgb.be(3, pixel);
    }
    if (name.ends_with(kPng)) {
        return encodePng(frame, rgb);
    }
    return devices::Bytes{}.text(fmt::format("P6\n{} {}\n255\n", frame.width, frame.height)).add(rgb);
}

}  // namespace glassbox::frontend
