#pragma once

#include <string>
#include <vector>

#include "ir/region.h"

namespace glassbox::ir {

// What a text calls a region and its parts. Without names, values and blocks go by their numbers.
struct Names {
    std::string region = "code";
    // A constant that was written as an operand has its digits for a name. A value has an empty one if the
    // text does not mention it: a rounding mode left out, or a result that was not named.
    std::vector<std::string> values;
    std::vector<std::string> blocks;

    std::string of(Value value) const {
        return values.empty() ? "%" + std::to_string(value.index) : values[value.index];
    }
    std::string ofBlock(BlockId block) const {
        return blocks.empty() ? "b" + std::to_string(block) : blocks[block];
    }
};

}  // namespace glassbox::ir
