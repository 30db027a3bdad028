#pragma once

#include <optional>
#include <string>

#include "ir/names.h"

namespace glassbox::ir {

// A broken rule: what was expected, and what was found.
struct Violation {
    BlockId block = 0;
    Value op;  // None if it is the block's.
    std::string cause;
};

// The first rule that the region breaks. docs/reference/ir.md lists them.
std::optional<Violation> findViolation(const Region& region, const Names& names);
// The same as one line, which begins with the op.
std::optional<std::string> check(const Region& region);

// Throws std::logic_error, with the region's text, unless it is well formed after `stage`.
void verify(const Region& region, std::string_view stage);

}  // namespace glassbox::ir
