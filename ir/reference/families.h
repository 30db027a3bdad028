#pragma once

#include "ir/reference/evaluate.h"

namespace glassbox::ir {

// The parts of evaluate() that have files of their own.
Bits evaluateFloat(const Operation& operation, const Operands& operands, u32& floatFlags);
Bits evaluateFixedPoint(const Operation& operation, const Operands& operands);
Bits evaluateCrypto(const Operation& operation, const Operands& operands);

constexpr bool isFixedPoint(Op op) { return op >= Op::UAddSat && op <= Op::URSqrtEstimate; }
constexpr bool isCrypto(Op op) { return op >= Op::ClMul && op <= Op::Sha256Sigma1; }

}  // namespace glassbox::ir
