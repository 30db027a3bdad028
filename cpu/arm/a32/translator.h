#pragma once

#include "cpu/arm/base_translator.h"

namespace glassbox::arm::a32 {

inline constexpr unsigned kSp = 13;
inline constexpr unsigned kLr = 14;
inline constexpr unsigned kPc = 15;

// A builder that knows AArch32's registers. A row translates as if it had no condition, which the decoder
// adds. It may be run twice to that end.
class Translator : public BaseTranslator {
public:
    Translator(emu::Lifter& lifter, const Model& model, const SystemRegisters& systemRegisters);

    bool isThumb() const { return mode().thumb; }
    bool inItBlock() const { return isThumb() && (mode().itState & 0b1111) != 0; }
    // The instruction's, in bytes.
    unsigned length() const { return length_; }

    // These are i32, though a write zero-extends anything narrower. The PC reads as the instruction's address
    // plus 8, or plus 4 in Thumb state, and is written only by the branches below.
    Value r(unsigned number);
    void setR(unsigned number, Value value) { put(slot::X0 + number, zext(I64, value)); }
    // The same as a guest pointer. Where it is known to hold a return address, a jump to it folds.
    Value pointerIn(unsigned number);
    Value word(u32 bits) { return constant(I32, bits); }

    // Sets N and Z from a result of any width.
    void setNz(Value result);
    // Sets Q if the i1 holds.
    void noteSaturation(Value happened) { put(slot::Q, bitOr(get(slot::Q), happened)); }
    // Sets the IT state for the next instruction.
    void setItState(u8 state);

    // A guest pointer, as an i64. It may be added to: page walks take addresses modulo 2^32.
    Value address(Value offset) { return zext(I64, offset); }
    // Align(PC, 4) plus the offset, as such a pointer.
    Value literalAddress(i64 offset);
    // These take a pointer or an i32. With CPSR.E set they reverse the bytes of each lane.
    Value load(Type type, Value pointer, ir::AccessMode access);
    void store(Value pointer, Value value, ir::AccessMode access);
    Value inMemoryOrder(Value value);

    // BranchWritePC() and BXWritePC(), for an i32. The second takes a pointer too, and a hint: Jump, Call or
    // Return.
    void branchWritePc(Value target);
    void interwork(Value target, emu::FlowKind kind = emu::FlowKind::Jump);
    // Whether it may write the PC: in an IT block, only the last instruction may. If not, it is refused.
    bool mayBranch();
    // For an i64 from a helper that has restored the CPSR. The IT state then stays as it was restored.
    void returnFromException(Value target);
    // For BKPT and HLT, which an IT block does not make conditional.
    void ignoreCondition() { ignoresCondition_ = true; }

    // Each abandons the instruction, so it comes before any write. The syndrome's IL bit gives the length.
    void raise(ExceptionClass kind, u32 iss = 0);
    // An UNPREDICTABLE encoding is an undefined instruction.
    void unpredictable();
    // Whether the encoding may go ahead. If not, it is refused.
    bool predictable(bool isSo);
    bool avoidsPc(std::initializer_list<unsigned> registers);
    bool needsArmv8();

    // For the decoder, and tests.
    bool ignoresCondition() const { return ignoresCondition_; }
    bool restoresCpsr() const { return restoresCpsr_; }
    bool isUnpredictable() const { return isUnpredictable_; }

private:
    unsigned length_;
    bool ignoresCondition_ = false;
    bool restoresCpsr_ = false;
    bool isUnpredictable_ = false;
};

// Arm ARM F3.1: whether this is the first half of a 32-bit Thumb instruction.
constexpr bool startsWideInstruction(u16 halfword) { return halfword >= 0xe800; }

}  // namespace glassbox::arm::a32
