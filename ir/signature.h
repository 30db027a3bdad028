#pragma once

#include <optional>
#include <string>

#include "ir/reference/evaluate.h"

namespace glassbox::ir {

// Holds an operation's types and attributes against its row of the op table. Returns what is wrong, as
// "operand 2: expected i32, found i64". evaluate() is defined for every operation that this accepts.
std::optional<std::string> signatureError(const Operation& operation);

}  // namespace glassbox::ir
