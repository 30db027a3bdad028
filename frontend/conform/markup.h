#pragma once

#include <string>

#include "emu/debug/text.h"
#include "emu/host/file.h"

namespace glassbox::conform {

// As the text of an XML or HTML element, or of an attribute in quotes. Whatever XML cannot hold, such as
// control characters and bytes that are not UTF-8, becomes U+FFFD.
std::string escapeMarkup(std::string_view text);

inline void writeText(const emu::File& file, std::string_view text) { file.write(emu::asBytes(text)); }

}  // namespace glassbox::conform
