#include "emu/base/input_error.h"

#include <fmt/format.h>

namespace glassbox::emu {

std::string quote(std::string_view text) { return fmt::format("{:?}", text); }

}  // namespace glassbox::emu
