#pragma once

#include <functional>

namespace glassbox::emu {

// Calls `work` with each number below `count`, on all cores. Throws one of the things that it throws.
void inParallel(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace glassbox::emu
