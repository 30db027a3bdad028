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
    const auto keepsRadix = [&] { return from.isReal() && to.isReal() && from.isFloat() == to.isFloat(); };
    switch (op) {
        case Op::Trunc: return from.isInt() && to.isInt() && narrows;
        case Op::ZExt:
        case Op::SExt: return from.isInt() && to.isInt() && widens;
        case Op::PtrToInt: return from.isPointer() && to.isInt();
        case Op::IntToPtr: return from.isInt() && to.isPointer();
        case Op::AddrSpaceCast: return from.isPointer() && to.isPointer() && from != to;
        case Op::FPTrunc: return keepsRadix() && narrows;
        case Op::FPExt: return keepsRadix() && widens;
        case Op::FPToUI:
        case Op::FPToSI: return from.isReal() && to.isInt();
        case Op::UIToFP:
        case Op::SIToFP: return from.isInt() && to.isReal();
        default: return false;
    }
}

}  // namespace glassbox::ir
