#include "ir/cast.h"

namespace glassbox::ir {

bool isValidCast(Op op, Type from, Type to) {
    if (op == Op::Bitcast) {
        return from.isPointer() || to.isPointer() ? from == to : from.bits() == to.bits();
    }
    if (from.lanes() != to.lanes()) {
        return false;
    }
    const bool narrows = to.bits() < from.bits();
    const bool widens = to.bits() > from.bits();
    switch (op) {
        case Op::Trunc: return from.isInt() && to.isInt() && narrows;
        case Op::ZExt:
        case Op::SExt: return from.isInt() && to.isInt() && widens;
        case Op::PtrToInt: return from.isPointer() && to.isInt();
        case Op::IntToPtr: return from.isInt() && to.isPointer();
        case Op::AddrSpaceCast: return from.isPointer() && to.isPointer() && from != to;
        case Op::FPTrunc: return from.isFloat() && to.isFloat() && narrows;
        case Op::FPExt: return from.isFloat() && to.isFloat() && widens;
        case Op::FPToUI:
        case Op::FPToSI: return from.isFloat() && to.isInt();
        case Op::UIToFP:
        case Op::SIToFP: return from.isInt() && to.isFloat();
        default: return false;
    }
}

}  // namespace glassbox::ir
