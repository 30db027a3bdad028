#include "cpu/x86/simd/vectors.h"

#include "cpu/x86/system/helper.h"

namespace glassbox::x86 {
namespace {

u64 takeFlags(X86Cpu& cpu) { return std::exchange(cpu.state().simd.floatFlags, 0); }

// Intel SDM vol. 1, 11.5.3.
void mergeFlags(X86Cpu& cpu, u32 earlier) {
    SimdState& simd = cpu.state().simd;
    const u32 unmasked = simd.floatFlags & toIrOrder(~simd.mxcsrControl >> mxcsr::kMaskShift);
    if ((unmasked & kEarlyExceptions) != 0) {
        simd.floatFlags &= kEarlyExceptions;
    }
    simd.floatFlags |= earlier;
    require(unmasked == 0, {"it raises a floating-point exception that MXCSR does not mask"},
            (cpu.state().cr4 & cr4::kOsXmmExcpt) != 0 ? Exception::SimdError : Exception::InvalidOpcode);
}

constexpr ir::Helper kTakeFlags{"take_simd_flags", asHelper<takeFlags>};
constexpr ir::Helper kMergeFlags{"merge_simd_flags", asHelper<mergeFlags>};

// Floats go straight to the host's vector registers.
Type carrierOf(unsigned bits) { return bits >= 32 ? ir::floatType(bits) : ir::intType(bits); }

}  // namespace

void Vectors::run(Translator& t, void (*translate)(Vectors&)) {
    Vectors v{t};
    const bool isMmx = v.isMmx();
    if (!(isMmx && !v.hasOperand(ZYDIS_REGCLASS_XMM) ? admitMmx(t) : admitSse(t))) {
        return;
    }
    if (isMmx) {
        waitForX87(t);
    }
    translate(v);
    if (isMmx) {
        v.enterMmx();
    }
}

void Vectors::enterMmx() {
    commandStack(t, {ir::stack::Action::SetTags}, constant(I8, lowMask(kStackDepth)));
}

bool Vectors::hasOperand(ZydisRegisterClass kind) const {
    for (unsigned index = 0; index < t.operandCount(); ++index) {
        if (t.registerClass(index) == kind) {
            return true;
        }
    }
    return false;
}

unsigned Vectors::halfCount() const {
    return hasOperand(ZYDIS_REGCLASS_YMM) || (t.isMemory(lastSource()) && t.operand(lastSource()).size == 256)
               ? 2
               : 1;
}

unsigned Vectors::lastSource() const {
    return t.operandCount() - (t.isImmediate(t.operandCount() - 1) ? 2 : 1);
}

AccessOptions Vectors::optionsFor(unsigned index, Alignment alignment) const {
    const unsigned bytes = t.operand(index).size / 8;
    const bool isAligned = alignment == Alignment::Required || (alignment == Alignment::Usual && !isVex());
    return {.alignLog2 = static_cast<u8>(isAligned && bytes >= 16 ? std::countr_zero(bytes) : 0)};
}

Halves Vectors::load(unsigned index, Alignment alignment) {
    const unsigned bits = t.operand(index).size;
    const Type type = bits >= 128 ? ir::intType(64, bits / 64) : carrierOf(bits);
    const Value value = t.load(type, t.address(index), optionsFor(index, alignment));
    return bits == 256 ? Halves{lowHalf(value), highHalf(value)}
                       : Halves{bits == 128 ? value : padded(value)};
}

Halves Vectors::read(unsigned index, Lanes lanes, Alignment alignment) {
    Halves value;
    switch (t.registerClass(index)) {
        case ZYDIS_REGCLASS_YMM: value[1] = get(slot::YmmHigh0 + t.registerNumber(index)); [[fallthrough]];
        case ZYDIS_REGCLASS_XMM: value[0] = get(slot::Xmm0 + t.registerNumber(index)); break;
        case ZYDIS_REGCLASS_MMX:
            value[0] = getElement(kX87Registers, constant(I32, t.registerNumber(index)));
            break;
        default: value = t.isMemory(index) ? load(index, alignment) : Halves{padded(t.read(index))};
    }
    return {as(lanes, value[0]), value[1] ? as(lanes, value[1]) : Value{}};
}

void Vectors::setXmm(unsigned number, const Halves& value) {
    put(slot::Xmm0 + number, as(kQ, value[0]));
    if (isVex()) {
        put(slot::YmmHigh0 + number, value[1] ? as(kQ, value[1]) : zero(kQ));
    }
}

void Vectors::write(unsigned index, const Halves& value, Alignment alignment) {
    checkExceptions();
    const auto lowest = [&](Type type) {
        return extractLane(bitcast(type.withLanes(128 / type.bits()), value[0]), 0);
    };
    const ZydisRegisterClass kind = t.registerClass(index);
    if (kind == ZYDIS_REGCLASS_XMM || kind == ZYDIS_REGCLASS_YMM) {
        setXmm(t.registerNumber(index), value);
    } else if (kind == ZYDIS_REGCLASS_MMX) {
        putElement(kX87Registers, constant(I32, t.registerNumber(index)),
                   as(kQ, join(lowest(ir::F64), constant(ir::F64, lowMask(16)))));
    } else if (t.isRegister(index)) {
        t.write(index, lowest(t.sizeOf(index)));
    } else {
        const unsigned bits = t.operand(index).size;
        const Value data =
            bits == 256 ? join(value[0], value[1]) : (bits == 128 ? value[0] : lowest(carrierOf(bits)));
        t.store(t.address(index), data, optionsFor(index, alignment));
    }
}

Value Vectors::padded(Value scalar) {
    const Type type = typeOf(scalar);
    return insertLane(constant(type.withLanes(128 / type.bits()), 0), 0, scalar);
}

Value Vectors::shuffle(Value low, Value high, Value bytePicks) {
    const Value first = as(kB, low);
    return bitcast(typeOf(low), apply(Op::Shuffle, first, high == low ? first : as(kB, high), bytePicks));
}

Value Vectors::broadcast(Value vector, unsigned lane) {
    return gather(vector, vector, [=](unsigned) { return lane; });
}

Value Vectors::window(Value low, Value high, unsigned first) {
    const unsigned end = 2 * typeOf(low).lanes();
    return gather(low, high, [=](unsigned i) { return first + i < end ? first + i : kZeroLane; });
}

Value Vectors::unzip(Value low, Value high, unsigned part) {
    const unsigned whole = typeOf(low).lanes();
    const unsigned used = isMmx() ? whole / 2 : whole;
    return gather(low, high, [=](unsigned i) { return 2 * i / used % 2 * whole + 2 * i % used + part; });
}

Value Vectors::blend(Value ifClear, Value ifSet, unsigned bits) {
    const unsigned count = typeOf(ifSet).lanes();
    return gather(ifClear, ifSet, [=](unsigned i) { return bitSet(bits, i) ? count + i : i; });
}

ir::FloatMode Vectors::floatMode() {
    const SimdMode mode = simdModeOf(t);
    if (mode.sseUnmasked != 0 && !earlierFlags_) {
        earlierFlags_ = callHelper(kTakeFlags);
    }
    const ir::Flush flush = mode.flushesToZero != 0 ? ir::Flush::Inexactly : ir::Flush::Never;
    return {ir::FloatPolicy{.nanChoice = ir::NanChoice::First,
                            .negativeDefaultNan = 1,
                            .flushInputs = mode.denormalsAreZero,
                            .flushResults = mode.underflowUnmasked != 0 ? ir::Flush::Wrap : flush,
                            .reportsSubnormal = 1,
                            .leastWhenInvalid = 1,
                            .wrapsOverflow = mode.overflowUnmasked},
            static_cast<ir::Rounding>(mode.rounding)};
}

void Vectors::checkExceptions() {
    if (earlierFlags_) {
        if (isMmx()) {
            enterMmx();
        }
        callHelper(kMergeFlags, std::exchange(earlierFlags_, {}));
    }
}

}  // namespace glassbox::x86
