// The Simplifier's rules for a cast of a cast. Each is exact for every operand, NaNs and flags included.

#include "ir/cast.h"
#include "ir/passes/simplifier.h"

namespace glassbox::ir {

namespace {

// The cast that cuts or zero-fills between two integer or pointer types.
Op resizeBetween(Type from, Type to) {
    if (from.isPointer()) {
        return to.isPointer() ? Op::AddrSpaceCast : Op::PtrToInt;
    }
    return to.isPointer() ? Op::IntToPtr : (to.bits() < from.bits() ? Op::Trunc : Op::ZExt);
}

}  // namespace

Value Simplifier::simplifyCast(const Inst& inst) {
    const Inst inner = at(inst.args[0]);
    if (inner.type == inst.type) {
        return inst.args[0];
    }
    if (isResize(inst.op) && isResize(inner.op)) {
        return simplifyResize(inst);
    }
    if (inst.op == Op::Trunc && inst.type.isWord()) {
        if (const Value part = partMergedIn(inst.args[0], lowMask(inst.type.bits()))) {
            return make(Op::Trunc, inst.type, part);
        }
    }
    if (inst.op == Op::Trunc && inner.op == Op::SExt) {
        const bool narrows = inst.type.bits() <= typeOf(inner.args[0]).bits();
        return make(narrows ? Op::Trunc : Op::SExt, inst.type, inner.args[0]);
    }
    if (inner.op == inst.op || (inst.op == Op::SExt && inner.op == Op::ZExt)) {
        return make(inner.op, inst.type, inner.args[0]);
    }
    // Staying in a vector register saves a round trip through a general one.
    if (inst.op == Op::Bitcast && inner.type.isWord() && !inst.type.isWord() && inner.op == Op::LowHalf) {
        const Type whole = inst.type.withLanes(inst.type.lanes() * 2);
        if (whole.isValid() && !typeOf(inner.args[0]).isWord()) {
            return make(Op::LowHalf, inst.type, make(Op::Bitcast, whole, inner.args[0]));
        }
    }
    return {};
}

// Two resizes are one, unless the first cuts off bits that the second would have kept.
Value Simplifier::simplifyResize(const Inst& inst) {
    const Type middle = typeOf(inst.args[0]);
    const Value source = at(inst.args[0]).args[0];
    const Type from = typeOf(source);
    if (middle.bits() < std::min(from.bits(), inst.type.bits())) {
        return {};
    }
    // A widened address is often wanted as an integer too, and the pointer to it is free.
    if (inst.op == Op::IntToPtr && from.isInt() && isNoopCast(inst.op, middle, inst.type)) {
        return {};
    }
    return from == inst.type ? source : make(resizeBetween(from, inst.type), inst.type, source);
}

// Accesses off one register then have one base, however it has been stepped.
Value Simplifier::wrappingAddress(Value address) {
    const auto isRegister = [&](Value value) {
        return typeOf(value) == I64 && (at(value).op == Op::Get || at(value).op == Op::Param);
    };
    if (!typeOf(address).isWord()) {
        return address;
    }
    Value base = address;
    i64 displacement = 0;
    while (typeOf(base) == I32 || typeOf(base) == I64) {
        const Inst& inst = at(base);
        const std::optional<u64> addend = inst.op == Op::Add ? word(inst.args[1]) : std::nullopt;
        // Unlike a register's, the upper half of a result is seldom zero.
        const bool isCast = inst.op == Op::ZExt || (inst.op == Op::Trunc && isRegister(inst.args[0]));
        if (addend && std::abs(displacement + signExtend(*addend, 32)) < Region::kNearDisplacement) {
            displacement += signExtend(*addend, 32);
        } else if (!isCast) {
            break;
        }
        base = inst.args[0];
    }
    const Value wide = typeOf(base) == I64 ? base : make(Op::ZExt, I64, base);
    return make(Op::Add, I64, wide, constant(I64, displacement));
}

// Under the default policy a widened float converts as the original does. There and back is not folded,
// since it makes a signalling NaN quiet.
Inst Simplifier::withoutWidening(Inst inst) const {
    const Inst& inner = at(inst.args[0]);
    if ((inst.op != Op::FPExt && inst.op != Op::FPTrunc) || inner.op != Op::FPExt || inst.aux != 0 ||
        inner.aux != 0 || typeOf(inner.args[0]) == inst.type) {
        return inst;
    }
    if (inst.type.bits() > typeOf(inner.args[0]).bits()) {
        return {Op::FPExt, inst.type, 0, 0, {inner.args[0]}};
    }
    inst.args[0] = inner.args[0];
    return inst;
}

}  // namespace glassbox::ir
