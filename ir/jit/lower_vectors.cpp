#include "ir/jit/lowering.h"

namespace glassbox::ir::jit {

// Only a bitcast between a word and a vector register gets here; the others are aliases.
bool lowerVectorOp(Lowering& lowering, Value result) {
    const Inst& inst = lowering[result];
    if (inst.op != Op::Bitcast) {
        return false;
    }
    const unsigned bits = inst.type.bits();
    const auto move = bits == 64 ? x86::Inst::kIdVmovq : x86::Inst::kIdVmovd;
    if (inst.type.isWord()) {
        const x86::Xmm source = lowering.useVector(inst.args[0]);
        lowering.a.emit(move, sized(lowering.define(result), bits), source);
    } else {
        const x86::Gp source = sized(lowering.use(inst.args[0]), bits);
        lowering.a.emit(move, lowering.defineVector(result), source);
    }
    return true;
}

}  // namespace glassbox::ir::jit
