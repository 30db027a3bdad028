#pragma once

#include <map>

#include "ir/builder.h"

namespace glassbox::ir {

// The part of state forwarding that serves arrays, such as the MMX registers. It works within a block, on
// constant indices. No state map can name an element, so a store is dropped only if nothing can see it.
class ForwardElements {
public:
    void forget();
    static bool serves(const Inst& inst) {
        return inst.op == Op::GetElement || inst.op == Op::PutElement || inst.op == Op::FStack;
    }
    // For an op that it serves. Returns its result, which may be that of an earlier op.
    Value append(Builder& builder, const Inst& inst);
    void noteOther(const Inst& inst);

private:
    struct Known {
        Value value;
        Value unseenStore;
    };

    Value appendStackOp(Builder& builder, const Inst& inst);

    std::map<std::pair<u16, u64>, Known> elements_;  // By array and index.
    Value latestSetTags_;
};

}  // namespace glassbox::ir
