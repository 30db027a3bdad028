#pragma once

#include <optional>
#include <string>

#include "ir/reference/evaluate.h"

namespace glassbox::ir {

// Holds an operation's types and attributes against its row of the op table. Returns what is wrong, as
// "operand 2: expected i32, found i64". evaluate() is defined for every operation that this accepts.
std::optional<std::string> signatureError(const Operation& operation);

// The type that a shape stands for, given the operands before it. Void if it leaves the type open, or no type
// fits.
Type impliedType(Shape shape, const Operation& operation);
// Whether a result of this shape has to be given its type.
constexpr bool leavesTypeOpen(Shape shape) {
    return shape == Shape::Any || shape == Shape::Atom || shape == Shape::VectorOf0 || shape == Shape::Cast;
}
// As "an integer type".
std::string_view describe(Shape shape);

}  // namespace glassbox::ir
