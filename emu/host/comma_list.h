#pragma once

#include <string>
#include <vector>

namespace glassbox::emu {

// As in QEMU's flags, ",," stands for a comma.
std::vector<std::string> splitAtCommas(std::string_view text);

}  // namespace glassbox::emu
