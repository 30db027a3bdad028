#pragma once

#include <functional>
#include <string_view>

namespace glassbox::emu {

// Tells the user, in one line, of something that does not end the run.
using Notify = std::function<void(std::string_view message)>;

}  // namespace glassbox::emu
