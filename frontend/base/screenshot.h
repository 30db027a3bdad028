#pragma once

#include <string_view>

#include "emu/io/display.h"

namespace glassbox::frontend {

bool isImageName(std::string_view name);
// In the format that the name promises.
std::vector<u8> encodeImage(const emu::Frame& frame, std::string_view name);

}  // namespace glassbox::frontend
