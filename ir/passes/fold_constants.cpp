#include "ir/passes/fold_constants.h"

namespace glassbox::ir {

Value FoldConstants::copy(Inst inst) {
    if (inst.op == Op::IntToPtr && inst.type == Ptr && simplifier_.builder().region().wrapsAddresses) {
        inst.args[0] = simplifier_.wrappingAddress(inst.args[0]);
    }
    if (info(inst.op).isPure() || info(inst.op).has(kRaises)) {
        return simplifier_.add(inst);
    }
    if (inst.op == Op::TrapIf) {
        simplifier_.addTrap(inst);
        return {};
    }
    return simplifier_.builder().append(inst);
}

void FoldConstants::run(const Region& input, Region& output) {
    output = input;
    output.insts.resize(1);
    output.blocks.clear();
    flow_.analyse(input);
    simplifier_.start(output);
    renaming_.resize(input.insts.size());
    for (BlockId block = 0; block < input.blockCount(); ++block) {
        const auto predecessors = flow_.predecessors(block);
        const bool continues =
            predecessors.size() == 1 && input.terminator(predecessors[0].block).op != Op::Call;
        simplifier_.beginBlock(continues ? std::optional{predecessors[0].block} : std::nullopt);
        for (unsigned index = input.blocks[block].begin; index < input.blocks[block].end; ++index) {
            renaming_[index] = copy(input.insts[index].renamed(renaming_));
        }
    }
    output.renameEdgeAndMapValues(renaming_);
}

}  // namespace glassbox::ir
