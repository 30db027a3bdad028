#include "ir/jit/lane.h"

#include "ir/jit/jit.h"

namespace glassbox::ir::jit {

namespace {
// Two words for each call, and room for the C++ that sites call.
constexpr std::size_t kStackBytes =
    (Jit::kMostStepsWithLinks + Jit::kMaxStepsBetweenChecks) * 2 * sizeof(u64) + (4 << 20);
}  // namespace

Lane::Lane(Meter& itsMeter) : stack(kStackBytes), stackTop(stack.data() + stack.size()), meter(&itsMeter) {}

}  // namespace glassbox::ir::jit
