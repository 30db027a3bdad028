#include "ir/passes/forward_elements.h"

#include "ir/float_stack.h"

namespace glassbox::ir {

void ForwardElements::forget() {
    elements_.clear();
    latestSetTags_ = {};
}

void ForwardElements::noteOther(const Inst& inst) {
    if (inst.op == Op::CallHelper) {
        forget();
    } else if (!elements_.empty() && (info(inst.op).has(kMapped) || inst.op == Op::FStackPeek)) {
        for (auto& [place, known] : elements_) {
            known.unseenStore = {};
        }
    }
}

// Every MMX instruction sets the tags, which leaves the registers alone.
Value ForwardElements::appendStackOp(Builder& builder, const Inst& inst) {
    const Region& region = builder.region();
    const Inst& tags = region[inst.args[0]];
    if (stack::Command::unpack(inst.imm).action != stack::Action::SetTags || tags.op != Op::Const) {
        forget();
        return builder.append(inst);
    }
    const bool isRepeated = latestSetTags_ && region[latestSetTags_].imm == inst.imm &&
                            region[region[latestSetTags_].args[0]].literal() == tags.literal();
    latestSetTags_ = isRepeated ? latestSetTags_ : builder.append(inst);
    return latestSetTags_;
}

Value ForwardElements::append(Builder& builder, const Inst& inst) {
    if (inst.op == Op::FStack) {
        return appendStackOp(builder, inst);
    }
    Region& region = builder.region();
    const Inst& index = region[inst.args[0]];
    if (index.op != Op::Const) {
        forget();
        return builder.append(inst);
    }
    Known& known = elements_[{inst.aux, index.literal() % region.layout->arrays[inst.aux].count}];
    if (inst.op == Op::GetElement) {
        known.value = known.value ? known.value : builder.append(inst);
        return known.value;
    }
    if (known.unseenStore) {
        region.insts[known.unseenStore.index] = {Op::Nop};
    }
    known = {inst.args[1], builder.append(inst)};
    return known.unseenStore;
}

}  // namespace glassbox::ir
