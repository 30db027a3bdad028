#pragma once

#include <string>

#include "ir/region.h"

namespace glassbox::ir {

std::string print(const Region& region);
// One instruction, without indentation or newline.
std::string print(const Region& region, Value value);

}  // namespace glassbox::ir
