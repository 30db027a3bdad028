#pragma once

#include "ir/region.h"

namespace glassbox::ir {

// A pure or flag-raising instruction, apart from its region. Never a literal.
struct Operation {
    Op op = Op::Nop;
    Type type;
    u16 aux = 0;
    u32 imm = 0;
    std::array<Type, kMaxOperands> operandTypes{};
};

using Operands = std::array<Bits, kMaxOperands>;

inline Operation operationOf(const Region& region, const Inst& inst) {
    const auto& args = inst.args;
    const Value last =
        info(inst.op).operandCount == kMaxOperands ? args[3] : Value{};  // See Inst::codeOffset().
    return {inst.op,
            inst.type,
            inst.aux,
            inst.imm,
            {region[args[0]].type, region[args[1]].type, region[args[2]].type, region[last].type}};
}

// The one definition of what each op computes, for the interpreter, the constant folder and the JIT's
// fallback. It leaves the host's floating-point state alone. Sticky flags are ORed into `floatFlags`.
Bits evaluate(const Operation& operation, const Operands& operands, u32& floatFlags);

}  // namespace glassbox::ir
