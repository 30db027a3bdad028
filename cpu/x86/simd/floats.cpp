// The floating point of SSE, AVX, FMA and F16C.
#include <algorithm>

#include "cpu/x86/simd/tables.h"
#include "cpu/x86/simd/vectors.h"

namespace glassbox::x86 {
namespace {

using ir::FloatMode, ir::Rounding;

// Where a conversion gets its rounding.
enum class Rounds : u8 { ByMxcsr, TowardZero, ByImmediate };

FloatMode modeFor(Vectors& v, Rounds rounds) {
    constexpr unsigned kDefersToMxcsr = 4;
    FloatMode mode = v.floatMode();
    if (rounds == Rounds::TowardZero) {
        mode.rounding = Rounding::TowardZero;
    } else if (rounds == Rounds::ByImmediate && (v.immediate() & kDefersToMxcsr) == 0) {
        mode.rounding = static_cast<Rounding>(v.immediate() % 4);
    }
    return mode;
}

Value withLowest(Vectors& v, Value vector, Value scalar) {
    const Type type = v.typeOf(scalar);
    return v.insertLane(v.bitcast(type.withLanes(128 / type.bits()), vector), 0, scalar);
}

// A scalar form takes the other lanes from its first source.
template <typename Function>
void onBoth(Vectors& v, Lanes lanes, Function function) {
    v.combine(lanes, [&](Value a, Value b, unsigned) {
        if (!lanes.isScalar) {
            return function(a, b);
        }
        const Value first = v.extractLane(a, 0);
        return withLowest(v, a, function(first, v.extractLane(b, 0)));
    });
}

template <typename Function>
void onLast(Vectors& v, Lanes lanes, Function function) {
    if (lanes.isScalar) {
        onBoth(v, lanes, [&](Value, Value b) { return function(b); });
    } else {
        v.transform(lanes, [&](Value a, unsigned) { return function(a); });
    }
}

void arithmetic(Vectors& v, Op op, Lanes lanes) {
    onBoth(v, lanes, [&](Value a, Value b) {
        FloatMode mode = v.floatMode();
        mode.policy.signalingCompare = op == Op::FLesser || op == Op::FGreater;
        return v.floatOp(op, mode, a, b);
    });
}

void squareRoot(Vectors& v, Lanes lanes) {
    onLast(v, lanes, [&](Value a) { return v.floatOp(Op::FSqrt, v.floatMode(), a); });
}

void estimate(Vectors& v, Op op, Lanes lanes) {
    onLast(v, lanes, [&](Value a) {
        return lanes.isScalar ? v.extractLane(v.apply(op, v.padded(a)), 0) : v.apply(op, a);
    });
}

void roundToIntegral(Vectors& v, Lanes lanes) {
    const Op op = bitSet(v.immediate(), 3) ? Op::FRound : Op::FRoundExact;
    onLast(v, lanes, [&](Value a) { return v.floatOp(op, modeFor(v, Rounds::ByImmediate), a); });
}

// Intel SDM vol. 2, table 3-1. Each further bit of the predicate inverts something.
void compare(Vectors& v, Lanes lanes) {
    constexpr std::array kRelations{ir::kEqual, ir::kLess, ir::kLess | ir::kEqual, ir::kUnordered};
    const unsigned code = v.immediate() % (v.isVex() ? 32 : 8);
    const u32 relations =
        kRelations[code % 4] ^ (bitSet(code, 2) ? lowMask(4) : 0) ^ (bitSet(code, 3) ? ir::kUnordered : 0);
    onBoth(v, lanes, [&](Value a, Value b) {
        ir::FloatPolicy policy = v.floatMode().policy;
        policy.signalingCompare = (code % 4 == 1 || code % 4 == 2) != bitSet(code, 4);
        return v.fcmp(policy, relations, a, b);
    });
}

void compareToFlags(Vectors& v, Lanes lanes, bool signals) {
    const Value a = v.extractLane(v.read(0, lanes)[0], 0);
    const Value b = v.extractLane(v.read(1, lanes)[0], 0);
    ir::FloatPolicy policy = v.floatMode().policy;
    policy.signalingCompare = signals;
    const Value order = v.forder(policy, a, b);
    v.checkExceptions();
    v.t.setFlags(flagsOfOrder(v.t, order));
}

void horizontal(Vectors& v, Op op, Lanes lanes) {
    onBoth(v, lanes, [&](Value a, Value b) {
        const Value even = v.unzip(a, b, 0);
        const Value odd = v.unzip(a, b, 1);
        return v.floatOp(op, v.floatMode(), even, odd);
    });
}

// One op on the even lanes and another on the odd. Neither may see the other's operands, or it would raise
// flags.
Value alternate(Vectors& v, std::array<Op, 2> ops, const std::array<Value, 3>& operands) {
    std::array<Value, 2> results;
    for (const unsigned part : {0, 1}) {
        std::array<Value, 3> own;
        std::ranges::transform(operands, own.begin(), [&](Value x) {
            return x ? v.gather(x, x, [=](unsigned i) { return (i & ~1) + part; }) : x;
        });
        results[part] = v.floatOp(ops[part], v.floatMode(), own[0], own[1], own[2]);
    }
    return v.blend(results[0], results[1], 0b1010);
}

void subtractAndAdd(Vectors& v, Lanes lanes) {
    onBoth(v, lanes, [&](Value a, Value b) { return alternate(v, {Op::FSub, Op::FAdd}, {a, b}); });
}

void dotProduct(Vectors& v, Lanes lanes) {
    onBoth(v, lanes, [&](Value a, Value b) {
        const Value zero = v.zero(lanes);
        const Value x = v.blend(zero, a, v.immediate() >> 4);
        const Value y = v.blend(zero, b, v.immediate() >> 4);
        Value sums = v.floatOp(Op::FMul, v.floatMode(), x, y);
        for (unsigned count = lanes.count(); count > 1; count /= 2) {
            const Value even = v.unzip(sums, sums, 0);
            const Value odd = v.unzip(sums, sums, 1);
            sums = v.floatOp(Op::FAdd, v.floatMode(), even, odd);
        }
        return v.blend(zero, sums, v.immediate());
    });
}

// The opcode's high digit orders the operands, and its low digit picks the op.
void fused(Vectors& v) {
    constexpr std::array<std::array<unsigned, 3>, 3> kOrders{{{0, 2, 1}, {1, 0, 2}, {1, 2, 0}}};
    constexpr std::array kOps{Op::FMulAdd, Op::FMulSub, Op::FNegMulAdd, Op::FNegMulSub};
    constexpr unsigned kFirstRow = 9, kAddSub = 6, kFirstPlain = 8;
    const unsigned column = v.t.info().opcode % 16;
    const Lanes lanes{v.t.info().raw.vex.W != 0 ? 64U : 32U, true, column >= kFirstPlain && column % 2 != 0};
    const std::array sources{v.read(0, lanes), v.read(1, lanes), v.read(2, lanes)};
    v.writeEach([&](unsigned half) {
        std::array<Value, 3> x;
        std::ranges::transform(kOrders[v.t.info().opcode / 16 - kFirstRow], x.begin(), [&](unsigned index) {
            return lanes.isScalar ? v.extractLane(sources[index][0], 0) : sources[index][half];
        });
        if (column < kFirstPlain) {
            return alternate(v, {kOps[column == kAddSub ? 1 : 0], kOps[column == kAddSub ? 0 : 1]}, x);
        }
        const Value result = v.floatOp(kOps[(column - kFirstPlain) / 2], v.floatMode(), x[0], x[1], x[2]);
        return lanes.isScalar ? v.insertLane(sources[0][0], 0, result) : result;
    });
}

// Halves are never flushed, in either direction.
Value cast(Vectors& v, Op op, Rounds rounds, Lanes to, Value value) {
    const Type from = v.typeOf(value);
    FloatMode mode = modeFor(v, rounds);
    if (from.lane() == ir::F16) {
        mode.policy.flushInputs = 0;
    } else if (to.bits == 16 && mode.policy.flushResults == ir::Flush::Inexactly) {
        mode.policy.flushResults = ir::Flush::Never;
    }
    return v.floatCast(op, mode, to.type().withLanes(from.lanes()), value);
}

void convert(Vectors& v, Op op, Lanes from, Lanes to, Rounds rounds) {
    onLast(v, from, [&](Value a) { return cast(v, op, rounds, to, a); });
}

void widen(Vectors& v, Op op, Lanes from, Lanes to) {
    const Value source = v.read(1, from)[0];
    v.writeEach([&](unsigned half) {
        return cast(v, op, Rounds::ByMxcsr, to, half == 0 ? v.lowHalf(source) : v.highHalf(source));
    });
}

void narrow(Vectors& v, Op op, Lanes from, Lanes to, Rounds rounds) {
    if (v.t.isMemory(0)) {  // A store that faults must find the flags as they were.
        v.t.load(ir::intType(32, v.t.operand(0).size / 32), v.t.address(0), {.forWrite = true});
    }
    const Halves source = v.read(1, from);
    const Value low = cast(v, op, rounds, to, source[0]);
    v.write(v.join(low, source[1] ? cast(v, op, rounds, to, source[1]) : v.constantLike(low, 0)));
}

// Between the two doublewords of an MMX register and the lower two singles.
void convertPair(Vectors& v, Op op, Lanes from, Lanes to, Rounds rounds) {
    v.combine(from, [&](Value old, Value source, unsigned) {
        const Value pair = cast(v, op, rounds, to, v.lowHalf(source));
        return v.join(pair, v.highHalf(v.as(to, old)));
    });
}

void fromInteger(Vectors& v, Lanes to) {
    const Value integer = v.t.read(v.lastSource());
    const Value old = v.read(v.firstSource(), to)[0];
    v.write(v.insertLane(old, 0, cast(v, Op::SIToFP, Rounds::ByMxcsr, to, integer)));
}

void toInteger(Vectors& v, Lanes from, Rounds rounds) {
    const Value integer =
        cast(v, Op::FPToSI, rounds, Lanes{v.t.operand(0).size}, v.extractLane(v.read(1, from)[0], 0));
    v.checkExceptions();
    v.t.write(0, integer);
}

using enum Rounds;

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_ADDPS, vector<arithmetic, Op::FAdd, kPs>},
    Row{ZYDIS_MNEMONIC_ADDPD, vector<arithmetic, Op::FAdd, kPd>},
    Row{ZYDIS_MNEMONIC_ADDSS, vector<arithmetic, Op::FAdd, kSs>},
    Row{ZYDIS_MNEMONIC_ADDSD, vector<arithmetic, Op::FAdd, kSd>},
    Row{ZYDIS_MNEMONIC_SUBPS, vector<arithmetic, Op::FSub, kPs>},
    Row{ZYDIS_MNEMONIC_SUBPD, vector<arithmetic, Op::FSub, kPd>},
    Row{ZYDIS_MNEMONIC_SUBSS, vector<arithmetic, Op::FSub, kSs>},
    Row{ZYDIS_MNEMONIC_SUBSD, vector<arithmetic, Op::FSub, kSd>},
    Row{ZYDIS_MNEMONIC_MULPS, vector<arithmetic, Op::FMul, kPs>},
    Row{ZYDIS_MNEMONIC_MULPD, vector<arithmetic, Op::FMul, kPd>},
    Row{ZYDIS_MNEMONIC_MULSS, vector<arithmetic, Op::FMul, kSs>},
    Row{ZYDIS_MNEMONIC_MULSD, vector<arithmetic, Op::FMul, kSd>},
    Row{ZYDIS_MNEMONIC_DIVPS, vector<arithmetic, Op::FDiv, kPs>},
    Row{ZYDIS_MNEMONIC_DIVPD, vector<arithmetic, Op::FDiv, kPd>},
    Row{ZYDIS_MNEMONIC_DIVSS, vector<arithmetic, Op::FDiv, kSs>},
    Row{ZYDIS_MNEMONIC_DIVSD, vector<arithmetic, Op::FDiv, kSd>},
    Row{ZYDIS_MNEMONIC_MINPS, vector<arithmetic, Op::FLesser, kPs>},
    Row{ZYDIS_MNEMONIC_MINPD, vector<arithmetic, Op::FLesser, kPd>},
    Row{ZYDIS_MNEMONIC_MINSS, vector<arithmetic, Op::FLesser, kSs>},
    Row{ZYDIS_MNEMONIC_MINSD, vector<arithmetic, Op::FLesser, kSd>},
    Row{ZYDIS_MNEMONIC_MAXPS, vector<arithmetic, Op::FGreater, kPs>},
    Row{ZYDIS_MNEMONIC_MAXPD, vector<arithmetic, Op::FGreater, kPd>},
    Row{ZYDIS_MNEMONIC_MAXSS, vector<arithmetic, Op::FGreater, kSs>},
    Row{ZYDIS_MNEMONIC_MAXSD, vector<arithmetic, Op::FGreater, kSd>},
    Row{ZYDIS_MNEMONIC_SQRTPS, vector<squareRoot, kPs>},
    Row{ZYDIS_MNEMONIC_SQRTPD, vector<squareRoot, kPd>},
    Row{ZYDIS_MNEMONIC_SQRTSS, vector<squareRoot, kSs>},
    Row{ZYDIS_MNEMONIC_SQRTSD, vector<squareRoot, kSd>},
    Row{ZYDIS_MNEMONIC_ROUNDPS, vector<roundToIntegral, kPs>},
    Row{ZYDIS_MNEMONIC_ROUNDPD, vector<roundToIntegral, kPd>},
    Row{ZYDIS_MNEMONIC_ROUNDSS, vector<roundToIntegral, kSs>},
    Row{ZYDIS_MNEMONIC_ROUNDSD, vector<roundToIntegral, kSd>},
    Row{ZYDIS_MNEMONIC_CMPPS, vector<compare, kPs>},
    Row{ZYDIS_MNEMONIC_CMPPD, vector<compare, kPd>},
    Row{ZYDIS_MNEMONIC_CMPSS, vector<compare, kSs>},
    Row{ZYDIS_MNEMONIC_CMPSD, vector<compare, kSd>},
    Row{ZYDIS_MNEMONIC_RCPPS, vector<estimate, Op::FRecip12, kPs>},
    Row{ZYDIS_MNEMONIC_RCPSS, vector<estimate, Op::FRecip12, kSs>},
    Row{ZYDIS_MNEMONIC_RSQRTPS, vector<estimate, Op::FRSqrt12, kPs>},
    Row{ZYDIS_MNEMONIC_RSQRTSS, vector<estimate, Op::FRSqrt12, kSs>},
    Row{ZYDIS_MNEMONIC_COMISS, vector<compareToFlags, kSs, true>},
    Row{ZYDIS_MNEMONIC_COMISD, vector<compareToFlags, kSd, true>},
    Row{ZYDIS_MNEMONIC_UCOMISS, vector<compareToFlags, kSs, false>},
    Row{ZYDIS_MNEMONIC_UCOMISD, vector<compareToFlags, kSd, false>},
    Row{ZYDIS_MNEMONIC_HADDPS, vector<horizontal, Op::FAdd, kPs>},
    Row{ZYDIS_MNEMONIC_HADDPD, vector<horizontal, Op::FAdd, kPd>},
    Row{ZYDIS_MNEMONIC_HSUBPS, vector<horizontal, Op::FSub, kPs>},
    Row{ZYDIS_MNEMONIC_HSUBPD, vector<horizontal, Op::FSub, kPd>},
    Row{ZYDIS_MNEMONIC_ADDSUBPS, vector<subtractAndAdd, kPs>},
    Row{ZYDIS_MNEMONIC_ADDSUBPD, vector<subtractAndAdd, kPd>},
    Row{ZYDIS_MNEMONIC_DPPS, vector<dotProduct, kPs>},
    Row{ZYDIS_MNEMONIC_DPPD, vector<dotProduct, kPd>},
    Row{ZYDIS_MNEMONIC_CVTSS2SD, vector<convert, Op::FPExt, kSs, kSd, ByMxcsr>},
    Row{ZYDIS_MNEMONIC_CVTSD2SS, vector<convert, Op::FPTrunc, kSd, kSs, ByMxcsr>},
    Row{ZYDIS_MNEMONIC_CVTDQ2PS, vector<convert, Op::SIToFP, kD, kPs, ByMxcsr>},
    Row{ZYDIS_MNEMONIC_CVTPS2DQ, vector<convert, Op::FPToSI, kPs, kD, ByMxcsr>},
    Row{ZYDIS_MNEMONIC_CVTTPS2DQ, vector<convert, Op::FPToSI, kPs, kD, TowardZero>},
    Row{ZYDIS_MNEMONIC_CVTPS2PD, vector<widen, Op::FPExt, kPs, kPd>},
    Row{ZYDIS_MNEMONIC_VCVTPH2PS, vector<widen, Op::FPExt, kPh, kPs>},
    Row{ZYDIS_MNEMONIC_CVTDQ2PD, vector<widen, Op::SIToFP, kD, kPd>},
    Row{ZYDIS_MNEMONIC_CVTPI2PD, vector<widen, Op::SIToFP, kD, kPd>},
    Row{ZYDIS_MNEMONIC_CVTPD2PS, vector<narrow, Op::FPTrunc, kPd, kPs, ByMxcsr>},
    Row{ZYDIS_MNEMONIC_VCVTPS2PH, vector<narrow, Op::FPTrunc, kPs, kPh, ByImmediate>},
    Row{ZYDIS_MNEMONIC_CVTPD2DQ, vector<narrow, Op::FPToSI, kPd, kD, ByMxcsr>},
    Row{ZYDIS_MNEMONIC_CVTPD2PI, vector<narrow, Op::FPToSI, kPd, kD, ByMxcsr>},
    Row{ZYDIS_MNEMONIC_CVTTPD2DQ, vector<narrow, Op::FPToSI, kPd, kD, TowardZero>},
    Row{ZYDIS_MNEMONIC_CVTTPD2PI, vector<narrow, Op::FPToSI, kPd, kD, TowardZero>},
    Row{ZYDIS_MNEMONIC_CVTPI2PS, vector<convertPair, Op::SIToFP, kD, kPs, ByMxcsr>},
    Row{ZYDIS_MNEMONIC_CVTPS2PI, vector<convertPair, Op::FPToSI, kPs, kD, ByMxcsr>},
    Row{ZYDIS_MNEMONIC_CVTTPS2PI, vector<convertPair, Op::FPToSI, kPs, kD, TowardZero>},
    Row{ZYDIS_MNEMONIC_CVTSI2SS, vector<fromInteger, kSs>},
    Row{ZYDIS_MNEMONIC_CVTSI2SD, vector<fromInteger, kSd>},
    Row{ZYDIS_MNEMONIC_CVTSS2SI, vector<toInteger, kSs, ByMxcsr>},
    Row{ZYDIS_MNEMONIC_CVTSD2SI, vector<toInteger, kSd, ByMxcsr>},
    Row{ZYDIS_MNEMONIC_CVTTSS2SI, vector<toInteger, kSs, TowardZero>},
    Row{ZYDIS_MNEMONIC_CVTTSD2SI, vector<toInteger, kSd, TowardZero>},
};

}  // namespace

Rows floatRows() { return kRows; }

void translateFused(Translator& t) { vector<fused>(t); }

}  // namespace glassbox::x86
