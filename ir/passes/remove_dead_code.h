#pragma once

#include "ir/control_flow.h"

namespace glassbox::ir {

// Drops the values that no effect depends on, among them flags that are never seen and unused parameters.
class RemoveDeadCode {
public:
    void run(Region& region);

private:
    void keep(Value value);
    void keepInputsOf(const Region& region, Value value);
    void compact(Region& region);

    ControlFlow flow_;
    std::vector<BlockId> blockOf_;
    std::vector<Value> renaming_;  // Until compact(), any value means that the instruction is kept.
    std::vector<Value> worklist_;
};

}  // namespace glassbox::ir
