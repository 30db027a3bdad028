#pragma once

#include <optional>
#include <string>

#include "ir/region.h"

namespace glassbox::ir {

// The first rule that the region breaks: the op, what was expected and what was found.
std::optional<std::string> check(const Region& region);

// Throws std::logic_error, with the region's text, unless it is well formed after `stage`.
void verify(const Region& region, std::string_view stage);

}  // namespace glassbox::ir
