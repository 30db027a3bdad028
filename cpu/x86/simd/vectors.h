#pragma once

#include "cpu/x86/simd/control.h"

namespace glassbox::x86 {

// How an instruction divides its registers. The names follow the mnemonics' suffixes.
struct Lanes {
    unsigned bits;
    bool isFloat = false;
    bool isScalar = false;  // Only the lowest is worked on.

    constexpr unsigned count() const { return 128 / bits; }
    constexpr Type type() const {
        return isFloat ? ir::floatType(bits, count()) : ir::intType(bits, count());
    }
};
inline constexpr Lanes kB{8}, kW{16}, kD{32}, kQ{64}, kPh{16, true}, kPs{32, true}, kPd{64, true},
    kSs{32, true, true}, kSd{64, true, true};

// An operand as 128-bit halves. Only one of 256 bits has the second. An MMX register has junk above its 64
// bits, and anything else that is smaller has zeros.
using Halves = std::array<Value, 2>;

enum class Alignment : u8 {
    Usual,  // Required of 128 bits, unless the encoding is VEX.
    Any,
    Required,
};

// Translates an MMX, SSE or AVX instruction, hiding the differences between the three.
class Vectors : public ir::Builder {
public:
    static constexpr unsigned kZeroLane = 0xff;

    static void run(Translator& t, void (*translate)(Vectors&));

    bool isMmx() const { return hasOperand(ZYDIS_REGCLASS_MMX); }
    bool isVex() const { return t.info().encoding == ZYDIS_INSTRUCTION_ENCODING_VEX; }
    unsigned halfCount() const;
    // In one half, or in an MMX register.
    unsigned laneCount(Lanes lanes) const { return lanes.count() / (isMmx() ? 2 : 1); }
    // The operands' numbers. Without VEX, the first source is the destination too.
    unsigned lastSource() const;
    unsigned firstSource() const { return lastSource() - 1; }
    unsigned immediate() const { return static_cast<u8>(t.immediate(t.operandCount() - 1)); }

    // These take vector registers, general registers and memory.
    Halves read(unsigned index, Lanes lanes, Alignment alignment = Alignment::Usual);
    void write(unsigned index, const Halves& value, Alignment alignment = Alignment::Usual);
    void write(Value value) { write(0, {value}); }
    Value xmm(unsigned number, Lanes lanes) { return as(lanes, get(slot::Xmm0 + number)); }
    void setXmm(unsigned number, const Halves& value);

    // Writes the destination from `function` of each half's number.
    template <typename Function>
    void writeEach(Function function) {
        const Value low = function(0);
        write(0, {low, halfCount() == 2 ? function(1) : Value{}});
    }
    // The same, from a half of each source and its number.
    template <typename Function>
    void combine(Lanes lanes, Function function) {
        const Halves a = read(firstSource(), lanes);
        const Halves b = read(lastSource(), lanes);
        writeEach([&](unsigned half) { return function(a[half], b[half], half); });
    }
    template <typename Function>
    void transform(Lanes lanes, Function function) {
        const Halves a = read(lastSource(), lanes);
        writeEach([&](unsigned half) { return function(a[half], half); });
    }

    Value as(Lanes lanes, Value value) { return bitcast(lanes.type(), value); }
    Value zero(Lanes lanes) { return constant(lanes.type(), 0); }
    // A vector with the scalar in its lowest lane, and zeros above.
    Value padded(Value scalar);
    // Lane i of the result is lane `source(i)` of two vectors joined, or kZeroLane.
    template <typename Function>
    Value gather(Value low, Value high, Function source) {
        const unsigned size = typeOf(low).laneBits() / 8;
        ir::Bits picks;
        for (unsigned byte = 0; byte < 16; ++byte) {
            const unsigned lane = source(byte / size);
            picks.setLane(8, byte, lane == kZeroLane ? kZeroLane : lane * size + byte % size);
        }
        return shuffle(low, high, constant(ir::I8x16, picks));
    }
    Value shuffle(Value low, Value high, Value bytePicks);
    Value broadcast(Value vector, unsigned lane);
    // The lanes from `first` on, of two vectors joined, and then zeros.
    Value window(Value low, Value high, unsigned first);
    // The even (part 0) or odd (part 1) lanes of two registers joined.
    Value unzip(Value low, Value high, unsigned part);
    // Lane i comes from `ifSet` if bit i is.
    Value blend(Value ifClear, Value ifSet, unsigned bits);

    // What MXCSR asks for. From here to the first write, exceptions are gathered and memory is out of bounds.
    ir::FloatMode floatMode();
    // Raises #XM if that is due. Every write does this first.
    void checkExceptions();

    Translator& t;

private:
    explicit Vectors(Translator& translator) : Builder(translator.region()), t(translator) {}

    void enterMmx();
    bool hasOperand(ZydisRegisterClass kind) const;
    AccessOptions optionsFor(unsigned index, Alignment alignment) const;
    Halves load(unsigned index, Alignment alignment);

    Value earlierFlags_;  // Set aside while unmasked exceptions are being gathered.
};

// Makes a row's function of one that takes Vectors and these arguments.
template <auto kTranslate, auto... kArguments>
void vector(Translator& t) {
    Vectors::run(t, [](Vectors& v) { kTranslate(v, kArguments...); });
}

}  // namespace glassbox::x86
