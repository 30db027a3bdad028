#pragma once

#include "cpu/arm/mode.h"
#include "ir/builder.h"

// The arithmetic of Advanced SIMD and floating point, apart from any one instruction set's encodings.
// Unless it says otherwise, each function takes scalars and vectors alike.
namespace glassbox::arm::neon {

using ir::Op, ir::Predicate, ir::Rounding, ir::Type, ir::Value;

// What FPCR asks of single- and double-precision arithmetic.
ir::FloatMode floatModeOf(Mode mode);
// The mode for arithmetic on such lanes: half precision follows FPCR.FZ16 in place of FZ.
constexpr Mode modeFor(Mode mode, unsigned laneBits) {
    mode.flushToZero = laneBits == 16 ? mode.flushHalvesToZero : mode.flushToZero;
    return mode;
}

constexpr Type widened(Type type) { return ir::intType(type.laneBits() * 2, type.lanes()); }
constexpr Type narrowed(Type type) { return ir::intType(type.laneBits() / 2, type.lanes()); }

// A builder that knows an instruction's signedness and floating-point mode.
class Lanes : public ir::Builder {
public:
    Lanes(ir::Region& region, Mode mode, bool isSigned) : Builder(region), mode_(mode), isSigned_(isSigned) {}

    Mode mode() const { return mode_; }
    ir::FloatMode floatMode() const { return floatModeOf(mode_); }
    bool isSigned() const { return isSigned_; }
    void setSigned(bool isSigned) { isSigned_ = isSigned; }
    template <typename T>
    T bySign(T ifSigned, T ifUnsigned) const {
        return isSigned_ ? ifSigned : ifUnsigned;
    }

    unsigned laneBits(Value value) const { return typeOf(value).laneBits(); }
    // Any op whose result is like its first operand.
    Value compute(Op op, Value a, Value b = {}, Value c = {});
    Value zeroLike(Value model) { return constantLike(model, 0); }
    Value signBitLike(Value model) { return constantLike(model, u64{1} << (laneBits(model) - 1)); }
    Value asInt(Value value) { return bitcast(maskType(typeOf(value)), value); }
    Value extend(Value value) { return emit(bySign(Op::SExt, Op::ZExt), widened(typeOf(value)), {value}); }
    Value narrow(Value value) { return trunc(narrowed(typeOf(value)), value); }
    Value andNot(Value a, Value b) { return bitAnd(a, bitNot(b)); }
    Value blend(Value mask, Value ifSet, Value ifClear) {
        return bitXor(ifClear, bitAnd(mask, bitXor(ifSet, ifClear)));
    }

    // Lane i of the result is lane `source(i)` of two vectors joined; past their end, zero.
    template <typename Function>
    Value gather(Value low, Value high, Function source) {
        const unsigned size = laneBits(low) / 8;
        ir::Bits picks;
        for (unsigned byte = 0; byte < typeOf(low).bytes(); ++byte) {
            picks.setLane(8, byte, source(byte / size) * size + byte % size);
        }
        return shuffle(low, high, picks);
    }
    // The lanes from `first` on, of two vectors joined.
    Value window(Value low, Value high, unsigned first);
    // The even (part 0) or odd (part 1) lanes of two vectors joined.
    Value unzip(Value low, Value high, unsigned part);
    // One lane of a 128-bit vector, in every lane of `type`.
    Value broadcast(Type type, Value vector, unsigned lane);

    // Sets QC if any bit of `evidence` is set.
    void noteSaturation(Value evidence);

private:
    Value shuffle(Value low, Value high, const ir::Bits& picks);

    Mode mode_;
    bool isSigned_;
};

// What a decoder row does to its lanes: an op, or a function that builds several.
class LaneFunction {
public:
    using Unary = Value (*)(Lanes&, Value);
    using Binary = Value (*)(Lanes&, Value, Value);

    LaneFunction(Op op) : op_(op) {}
    LaneFunction(Unary function) : unary_(function) {}
    LaneFunction(Binary function) : binary_(function) {}

    Value operator()(Lanes& b, Value x) const { return unary_ != nullptr ? unary_(b, x) : b.compute(op_, x); }
    Value operator()(Lanes& b, Value x, Value y) const {
        return binary_ != nullptr ? binary_(b, x, y) : b.compute(op_, x, y);
    }

private:
    Op op_ = Op::Nop;
    Unary unary_ = nullptr;
    Binary binary_ = nullptr;
};

// As the step that accumulates a result into its destination: no accumulation.
inline Value replace(Lanes&, Value, Value result) { return result; }
// Combines neighbouring lanes of two vectors joined.
Value pairwise(Lanes& b, LaneFunction function, Value low, Value high);
// Combines all lanes into a scalar, as a balanced tree.
Value reduce(Lanes& b, LaneFunction function, Value vector);

}  // namespace glassbox::arm::neon
