// Floating point on the host's instructions, whose sticky flags gather in MXCSR. Wherever the host could
// differ from the reference, the code bails out to evaluate(). No flag that the host has raised by then may
// be one that the reference would not raise. See docs/floating-point.md.
#include "ir/float_policy.h"
#include "ir/jit/vector_op.h"
#include "ir/softfloat/format.h"

namespace glassbox::ir::jit {
namespace {

using enum Id;

// A host instruction in its four forms.
struct FloatForms {
    Id ss, sd, ps, pd;

    constexpr Id operator[](Type type) const {
        const bool single = type.laneBits() == 32;
        return type.isVector() ? (single ? ps : pd) : (single ? ss : sd);
    }
};

constexpr FloatForms formsOf(Op op) {
    switch (op) {
        case Op::FAdd: return {kIdVaddss, kIdVaddsd, kIdVaddps, kIdVaddpd};
        case Op::FSub: return {kIdVsubss, kIdVsubsd, kIdVsubps, kIdVsubpd};
        case Op::FMul: return {kIdVmulss, kIdVmulsd, kIdVmulps, kIdVmulpd};
        case Op::FDiv: return {kIdVdivss, kIdVdivsd, kIdVdivps, kIdVdivpd};
        case Op::FSqrt: return {kIdVsqrtss, kIdVsqrtsd, kIdVsqrtps, kIdVsqrtpd};
        case Op::FMulAdd: return {kIdVfmadd231ss, kIdVfmadd231sd, kIdVfmadd231ps, kIdVfmadd231pd};
        case Op::FMin:
        case Op::FMinNum: return {kIdVminss, kIdVminsd, kIdVminps, kIdVminpd};
        case Op::FMax:
        case Op::FMaxNum: return {kIdVmaxss, kIdVmaxsd, kIdVmaxps, kIdVmaxpd};
        case Op::FRound: return {kIdVroundss, kIdVroundsd, kIdVroundps, kIdVroundpd};
        case Op::FCmp: return {kIdVcmpss, kIdVcmpsd, kIdVcmpps, kIdVcmppd};
        case Op::FOrder: return {kIdVucomiss, kIdVucomisd};
        case Op::FPExt:
        case Op::FPTrunc: return {kIdVcvtss2sd, kIdVcvtsd2ss, kIdVcvtps2pd, kIdVcvtpd2ps};
        case Op::FPToSI: return {kIdVcvttss2si, kIdVcvttsd2si, kIdVcvttps2dq};
        default: return {kIdVcvtsi2ss, kIdVcvtsi2sd, kIdVcvtdq2ps};
    }
}

// VCMP's immediate for a set of relations.
constexpr unsigned comparisonCode(u32 relations, bool signaling = false) {
    constexpr std::array<u8, 16> kCodes{11, 1, 0, 2, 14, 12, 13, 7, 3, 9, 8, 10, 6, 4, 5, 15};
    const unsigned code = kCodes[relations % kCodes.size()];
    const bool signals = code % 4 == 1 || code % 4 == 2;
    return signals == signaling ? code : code + 16;
}

constexpr bool isHostLane(Type type) { return type.laneBits() == 32 || type.laneBits() == 64; }

class FloatOp : VectorOp {
public:
    FloatOp(Lowering& lowering, Value value)
        : VectorOp(lowering, value), policy_(FloatPolicy::unpack(inst.aux)) {}

    bool lower() {
        if (!isHostLane(source) || !isHostLane(inst.type) || !readRounding()) {
            return false;
        }
        const auto sequence = chooseSequence();
        if (sequence == nullptr) {
            return false;
        }
        (this->*sequence)();
        if (bails_) {
            l.evaluateOutOfLine(result);
        }
        return true;
    }

private:
    using Sequence = void (FloatOp::*)();

    bool readRounding() {
        const OpInfo& row = info(inst.op);
        valueCount_ = row.operandCount - (row.rounds() ? 1 : 0);
        const std::optional<u64> mode = row.rounds() ? l.plan.wordConstant(inst.args[valueCount_]) : 0;
        if (!mode || *mode >= static_cast<u64>(Rounding::ToOdd)) {
            return false;
        }
        rounding_ = static_cast<Rounding>(*mode);
        return true;
    }

    // MXCSR always rounds to nearest, so other modes are inline only where an instruction names its own.
    Sequence chooseSequence() const {
        const bool nearest = rounding_ == Rounding::NearestEven;
        const bool keepsLanes = !source.isVector() || inst.type.laneBits() == bits;
        switch (inst.op) {
            case Op::FNeg:
            case Op::FAbs: return &FloatOp::changeSign;
            case Op::FAdd:
            case Op::FSub:
            case Op::FMul:
            case Op::FDiv:
            case Op::FMulAdd: return nearest ? &FloatOp::arithmetic : nullptr;
            case Op::FSqrt:
            case Op::FPExt:
            case Op::FPTrunc: return nearest ? &FloatOp::unary : nullptr;
            case Op::FMin:
            case Op::FMax:
            case Op::FMinNum:
            case Op::FMaxNum: return &FloatOp::extreme;
            case Op::FRound:
            case Op::FRoundExact: return &FloatOp::round;
            case Op::FCmp: return &FloatOp::compare;
            case Op::FOrder: return &FloatOp::order;
            case Op::FPToSI:
            case Op::FPToUI: return keepsLanes ? &FloatOp::toInteger : nullptr;
            case Op::SIToFP:
            case Op::UIToFP: return nearest && keepsLanes ? &FloatOp::fromInteger : nullptr;
            default: return nullptr;
        }
    }

    // Takes the operands and the result's register. Operands stay intact, for a bail-out to read.
    void start() {
        for (unsigned index = 0; index < valueCount_; ++index) {
            in_[index] = in(index);
        }
        const HostRegister reg = l.defineRegister(result);
        inst.type.isWord() ? void(word_ = x86::gpq(reg)) : void(out_ = x86::xmm(reg - kFirstVector));
        for (unsigned index = 0; index < valueCount_ && policy_.flushInputs != 0 && source.isFloat();
             ++index) {
            bailIfTiny(source, in_[index], FloatFormat::of(source).leadingOne() - 1);
        }
    }

    // Junk above a 64-bit vector could raise flags, so a copy of its lanes takes its place.
    Xmm filled(Xmm scratch, Xmm x) {
        if (source.isVector() && source.bits() == 64) {
            a.vmovddup(scratch, x);
            return scratch;
        }
        return x;
    }

    // A scalar form copies the upper lanes from another register; naming `x` adds no dependency.
    template <typename... Immediate>
    void emitUnary(Op op, Xmm to, Xmm x, Immediate... immediate) {
        const Id id = formsOf(op)[source];
        source.isVector() ? a.emit(id, to, x, immediate...) : a.emit(id, to, x, x, immediate...);
    }

    void bailIf(Condition condition) {
        a.jumpTo(condition, a.next(Emitter::Area::Stubs));
        bails_ = true;
    }

    void bailIfAnySign(Type type, Xmm lanes) {
        a.emit(type.laneBits() == 32 ? kIdVmovmskps : kIdVmovmskpd, x86::eax, lanes);
        a.test(x86::al, lowMask(type.lanes()));
        bailIf(Condition::kNZ);
    }

    void magnitude(Type type, Xmm to, Xmm x) {
        a.vandps(to, x, each(type.laneBits(), lowMask(type.laneBits() - 1)));
    }

    // If a magnitude is nonzero and at most `bound`, as bits. The addition wraps all larger ones to negative.
    void bailIfTiny(Type type, Xmm x, u64 bound) {
        const unsigned size = type.laneBits();
        const u64 highest = lowMask(size - 1);
        magnitude(type, xmm0, x);
        a.emit(kAddLanes[size], xmm0, xmm0, each(size, highest - bound));
        a.emit(kLanesGreater[size], xmm0, xmm0, each(size, highest - bound));
        bailIfAnySign(type, xmm0);
    }

    void bailIfUnordered(Type type, Xmm x, Xmm y) {
        if (type.isVector()) {
            a.emit(formsOf(Op::FCmp)[type], xmm0, x, y, comparisonCode(kUnordered));
            return bailIfAnySign(type, xmm0);
        }
        a.emit(formsOf(Op::FOrder)[type], x, y);
        bailIf(Condition::kP);
    }

    // Unless the first operand is at most 2^exponent - 1 in magnitude, and if `positive`, has no sign.
    void bailUnlessBelow(int exponent, bool positive) {
        const FloatFormat format = FloatFormat::of(source);
        const u64 step = u64{1} << std::max(format.precision - exponent, 0);
        magnitude(source, xmm0, in_[0]);
        a.emit(kLanesGreater[bits], xmm0, xmm0, each(format.powerOfTwo(exponent) - step));
        if (positive) {
            a.vorps(xmm0, xmm0, in_[0]);
        }
        bailIfAnySign(source, xmm0);
    }

    // The tiny results of the others are exact.
    bool mayUnderflow() const {
        return inst.op == Op::FMul || inst.op == Op::FDiv || inst.op == Op::FMulAdd || inst.op == Op::FPTrunc;
    }

    // The host calls an underflow inexact, where such a flush does not. That is harmless once the flag is up.
    void bailUnlessInexactIsHarmless() {
        const StateLayout& layout = l.runtime.layout;
        if (policy_.flushResults == Flush::Exactly && mayUnderflow() && layout.floatFlags != kNoSlot) {
            a.test(field(slotOffset(layout.slots[layout.floatFlags]), 1), kInexact);
            bailIf(Condition::kZ);
        }
    }

    // The host detects tininess after rounding, which differs only for a result of the least normal size.
    void checkResult() {
        const Type type = inst.type;
        const u64 leastNormal = FloatFormat::of(type).leadingOne();
        if (policy_.flushResults != Flush::Never) {
            bailIfTiny(type, out_, leastNormal);
        }
        if (policy_.flushResults != Flush::Never || policy_.tinyBeforeRounding == 0 || !mayUnderflow()) {
            return bailIfUnordered(type, out_, out_);
        }
        magnitude(type, xmm0, out_);
        const x86::Mem edge = each(type.laneBits(), leastNormal);
        if (type.isVector()) {
            a.emit(formsOf(Op::FCmp)[type], xmm0, xmm0, edge, comparisonCode(kEqual | kUnordered));
            return bailIfAnySign(type, xmm0);
        }
        a.emit(formsOf(Op::FOrder)[type], xmm0, edge);
        bailIf(Condition::kE);  // Or unordered.
    }

    void changeSign() {
        const Xmm x = in(0);
        inst.op == Op::FNeg ? void(a.vxorps(out(), x, each(signBit()))) : magnitude(source, out(), x);
    }

    void arithmetic() {
        start();
        bailUnlessInexactIsHarmless();
        const Xmm x = filled(xmm1, in_[0]);
        const Xmm y = filled(xmm2, in_[1]);
        if (inst.op == Op::FMulAdd && filled(out_, in_[2]) != out_) {
            a.vmovaps(out_, in_[2]);
        }
        a.emit(formsOf(inst.op)[source], out_, x, y);
        checkResult();
    }

    void unary() {
        start();
        bailUnlessInexactIsHarmless();
        emitUnary(inst.op, out_, filled(xmm1, in_[0]));
        checkResult();
    }

    // Of two zeros the host gives the second, so trying both orders brings in both signs.
    void extreme() {
        start();
        const Xmm x = filled(xmm1, in_[0]);
        const Xmm y = filled(xmm2, in_[1]);
        bailIfUnordered(source, x, y);
        a.emit(formsOf(inst.op)[source], xmm0, x, y);
        a.emit(formsOf(inst.op)[source], out_, y, x);
        a.emit(inst.op == Op::FMin || inst.op == Op::FMinNum ? kIdVorps : kIdVandps, out_, out_, xmm0);
        if (policy_.flushResults != Flush::Never) {
            checkResult();
        }
    }

    // The host numbers its four modes as we do. For NearestAway, `x` must be finite and xmm2 is clobbered.
    void roundInto(Xmm to, Xmm x, bool raisesInexact) {
        const auto code = [](Rounding mode, bool raises) {
            return static_cast<unsigned>(mode) + (raises ? 0 : 8);
        };
        if (rounding_ != Rounding::NearestAway) {
            return emitUnary(Op::FRound, to, x, code(rounding_, raisesInexact));
        }
        // Twice the fraction, truncated, is the step away from zero. All of this is exact.
        emitUnary(Op::FRound, to, x, code(Rounding::TowardZero, raisesInexact));
        a.emit(formsOf(Op::FSub)[source], xmm2, x, to);
        a.emit(formsOf(Op::FAdd)[source], xmm2, xmm2, xmm2);
        emitUnary(Op::FRound, xmm2, xmm2, code(Rounding::TowardZero, false));
        a.emit(formsOf(Op::FAdd)[source], to, to, xmm2);
        a.vandps(xmm2, x, each(signBit()));
        a.vorps(to, to, xmm2);
    }

    void round() {
        start();
        if (rounding_ == Rounding::NearestAway) {
            bailUnlessBelow(FloatFormat::of(source).bias(), false);
        }
        roundInto(out_, filled(xmm1, in_[0]), inst.op == Op::FRoundExact);
        bailIfUnordered(source, out_, out_);
    }

    void compare() {
        start();
        const Xmm x = filled(xmm1, in_[0]);
        const Xmm y = filled(xmm2, in_[1]);
        const unsigned code = comparisonCode(inst.imm, policy_.signalingCompare != 0);
        a.emit(formsOf(Op::FCmp)[source], source.isVector() ? out_ : xmm0, x, y, code);
        if (!source.isVector()) {
            moveWord(word_, xmm0, bits);
        }
    }

    // Equal, plus one if above, less one if below.
    void order() {
        start();
        a.xor_(word_.r32(), word_.r32());
        bailIfUnordered(source, in_[0], in_[1]);
        a.seta(word_.r8());
        a.sbb(word_.r32(), -static_cast<i32>(Order::Equal));
    }

    // The host converts only to signed integers, and only for scalars to 64-bit ones.
    void toInteger() {
        start();
        const bool isUnsigned = inst.op == Op::FPToUI;
        const int valueBits =
            static_cast<int>(inst.type.laneBits()) - (isUnsigned && inst.type == I32 ? 0 : 1);
        bailUnlessBelow(valueBits, isUnsigned);
        Xmm x = filled(xmm1, in_[0]);
        if (rounding_ != Rounding::TowardZero) {
            roundInto(xmm0, x, true);
            x = xmm0;
        }
        const FloatForms convert = formsOf(Op::FPToSI);
        if (inst.type.isWord()) {
            a.emit(convert[source], sized(word_, isUnsigned ? 64 : inst.type.bits()), x);
        } else if (bits == 32) {
            a.emit(convert.ps, out_, x);
        } else {
            a.emit(convert.sd, x86::rax, x);
            a.vunpckhpd(xmm0, x, x);
            a.emit(convert.sd, x86::rcx, xmm0);
            a.vmovq(out_, x86::rax);
            a.vpinsrq(out_, out_, x86::rcx, 1);
        }
    }

    void fromInteger() {
        const bool isUnsigned = inst.op == Op::UIToFP;
        const FloatForms convert = formsOf(Op::SIToFP);
        if (source.isWord()) {
            return wordToFloat(convert[inst.type], isUnsigned);
        }
        start();
        if (isUnsigned) {
            bailIfAnySign(source, in_[0]);
        }
        if (bits == 32) {
            a.emit(convert.ps, out_, filled(xmm1, in_[0]));
            return;
        }
        for (const unsigned lane : {0, 1}) {
            a.vpextrq(x86::rax, in_[0], lane);
            a.emit(convert.sd, lane == 0 ? xmm0 : xmm1, in_[0], x86::rax);
        }
        a.vunpcklpd(out_, xmm0, xmm1);
    }

    void wordToFloat(Id convert, bool isUnsigned) {
        x86::Gp word = exactly(l.use(inst.args[0]), bits);
        const Xmm to = outApart();
        if (isUnsigned && bits == 32) {
            a.mov(x86::eax, word);
            word = x86::rax;
        } else if (isUnsigned) {
            a.test(word, word);
            bailIf(Condition::kS);
        }
        a.emit(convert, to, cleared(xmm0), word);
    }

    FloatPolicy policy_;
    Rounding rounding_ = Rounding::NearestEven;
    unsigned valueCount_ = 0;  // Operands other than the rounding.
    std::array<Xmm, 3> in_;
    Xmm out_;
    x86::Gp word_;  // In place of out_, for a result that is a word.
    bool bails_ = false;
};

}  // namespace

bool lowerFloatOp(Lowering& lowering, Value result) { return FloatOp{lowering, result}.lower(); }

}  // namespace glassbox::ir::jit
