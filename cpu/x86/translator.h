#pragma once

#include <Zydis/DecoderTypes.h>

#include "cpu/x86/fault.h"
#include "cpu/x86/mode.h"
#include "cpu/x86/model.h"
#include "cpu/x86/row.h"
#include "cpu/x86/slots.h"
#include "emu/processor/lifter.h"

namespace glassbox::x86 {

using ir::I1, ir::I8, ir::I16, ir::I32, ir::I64;
using ir::Op, ir::Predicate, ir::Type, ir::Value;

// An instruction with the operands that Intel's syntax shows. Hidden ones are not decoded.
struct Instruction {
    ZydisDecodedInstruction info;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT_VISIBLE> operands;
};

inline bool repeats(const ZydisDecodedInstruction& info) {
    return (info.attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) != 0;
}

struct Address {
    SegmentId segment;
    Value offset;  // As wide as the address size, at which it wraps.
};

struct AccessOptions {
    // Misalignment raises #GP, as for MOVAPS. With 0, only the #AC check of user mode applies.
    u8 alignLog2 = 0;
    bool forWrite = false;  // A load that a store to the same place follows.
    Value condition;        // If there is one and it is false, nothing happens, and a load gives 0.
};

// The six status flags, as i1. One that is left out keeps its value.
struct Flags {
    Value cf, pf, af, zf, sf, of;
};

// Translates one instruction. Reject, read, do whatever can fault, and only then write registers.
class Translator : public ir::Builder {
public:
    Translator(emu::Lifter& lifter, const Model& model, const Instruction& instruction)
        : Builder(lifter.region()),
          lifter_(lifter),
          model_(model),
          instruction_(instruction),
          mode_(std::bit_cast<Mode>(lifter.key())) {}

    emu::Lifter& flow() { return lifter_; }
    bool hasInvoked() const { return hasInvoked_; }
    const Model& model() const { return model_; }
    Mode mode() const { return mode_; }

    // Comes before the row. See Lifter::loadIfPatched().
    void loadPatchedFields();

    // The instruction.
    const ZydisDecodedInstruction& info() const { return instruction_.info; }
    unsigned length() const { return info().length; }
    unsigned operandCount() const { return info().operand_count_visible; }
    const ZydisDecodedOperand& operand(unsigned index) const { return instruction_.operands[index]; }
    bool isMemory(unsigned index) const { return operand(index).type == ZYDIS_OPERAND_TYPE_MEMORY; }
    bool isRegister(unsigned index) const { return operand(index).type == ZYDIS_OPERAND_TYPE_REGISTER; }
    bool isImmediate(unsigned index) const { return operand(index).type == ZYDIS_OPERAND_TYPE_IMMEDIATE; }
    // Extended as it is encoded. Where a value will do, read() is better, since it lets the guest patch it.
    u64 immediate(unsigned index) const;
    // For register operands: the kind, and the number within it.
    ZydisRegisterClass registerClass(unsigned index) const;
    unsigned registerNumber(unsigned index) const;
    Type operandSize() const { return ir::intType(info().operand_width); }
    Type addressSize() const { return ir::intType(info().address_width); }
    Type stackSize() const { return ir::intType(info().stack_width); }
    // The integer type of a general register or of a memory operand of at most 64 bits.
    Type sizeOf(unsigned index) const { return ir::intType(operand(index).size); }

    // Operands that are general registers, memory or immediates. An immediate has the operand size, and
    // the others their own, unless a type is given.
    Value read(unsigned index) { return read(index, isImmediate(index) ? operandSize() : sizeOf(index)); }
    Value read(unsigned index, Type type);
    Value readForUpdate(unsigned index);
    void write(unsigned index, Value value);

    // General registers. Writing 32 bits clears the upper half; writing fewer keeps the rest.
    Value gpr(unsigned number, Type type = I64) { return trunc(type, get(slot::Gpr0 + number)); }
    void setGpr(unsigned number, Value value);
    // When the condition is false, even the upper half stays.
    void setGprIf(Value condition, unsigned number, Value value);
    void writeRegisterIf(Value condition, unsigned index, Value value);
    Value ah() { return trunc(I8, lshr(gpr(Rax, I32), 8)); }
    void setAh(Value value) { put(slot::Gpr0 + Rax, merged(Rax, value, 8)); }

    // Memory, with every check of segments, alignment and breakpoints. For a vector index (VSIB), address()
    // leaves the index out.
    Address address(unsigned index);
    Address displaced(const Address& address, i64 bytes) {
        return {address.segment, add(address.offset, bytes)};
    }
    // DS, unless a prefix names another.
    SegmentId dataSegment() const;
    Value load(Type type, const Address& address, const AccessOptions& options = {});
    void store(const Address& address, Value value, const AccessOptions& options = {});
    // Checks `bytes` bytes against the segment, and returns their linear address: for a helper, or for
    // Builder's own accesses. Outside 64-bit mode, paging ignores its upper half.
    Value linear(const Address& address, unsigned bytes, bool write, Value condition = {});
    // The same with no check.
    Value uncheckedLinear(const Address& address);
    bool isFlat(SegmentId segment) const;
    ir::AccessMode accessMode(Type type, SegmentId segment, const AccessOptions& options) const;

    void setFlags(const Flags& flags);
    void setFlagsIf(Value condition, Flags flags);
    // `code` is the low four bits of the opcode of Jcc, SETcc or CMOVcc.
    Value condition(unsigned code);

    // Faults, with an error code of 0. After raise() the row emits nothing more.
    void raise(Exception exception, Cause cause = Cause::Plain) { lifter_.trap(trapCode(exception, cause)); }
    void raiseIf(Value condition, Exception exception, Cause cause = Cause::Plain) {
        trapIf(condition, trapCode(exception, cause));
    }
    void requireCanonical(Value address);

    // Each raises its fault and returns false, unless the condition holds.
    bool require(bool condition, Exception exception, Cause cause = Cause::Plain);
    bool requireKernel() { return require(mode_.cpl == 0, Exception::GeneralProtection, Cause::Privilege); }
    bool requireFeature(Feature feature) {
        return require(model_.has(feature), Exception::InvalidOpcode, Cause::NoFeature);
    }

    // Calls a helper with operands of any width.
    Value invoke(const ir::Helper& helper, Value a = {}, Value b = {}, Value c = {});
    Value number(u64 value) { return constant(I64, value); }
    Value edxEax() { return bitOr(shl(gpr(Rdx), 32), zext(I64, gpr(Rax, I32))); }
    void setEdxEax(Value value);

    // The offset in CS of the next instruction plus `delta`, as an i64 that has not been wrapped.
    Value nextIp(i64 delta = 0);
    // Widens or narrows an integer, filling with zeros.
    Value resize(Type type, Value value) {
        return type.bits() < typeOf(value).bits() ? trunc(type, value) : zext(type, value);
    }
    Value signOf(Value value) { return icmp(Predicate::Negative, value, 0); }
    Value isZero(Value value) { return icmp(Predicate::Eq, value, 0); }
    Value isNonzero(Value value) { return icmp(Predicate::Ne, value, 0); }
    Value bit(Value value, unsigned position) {
        return icmp(Predicate::Ne, bitAnd(value, u64{1} << position), 0);
    }

private:
    Value merged(unsigned number, Value value, unsigned shift = 0);
    Value effectiveAddress(const ZydisDecodedOperandMem& memory);

    emu::Lifter& lifter_;
    bool hasInvoked_ = false;
    const Model& model_;
    const Instruction& instruction_;
    const Mode mode_;
    Value patchedImmediate_, patchedDisplacement_;
    Value operandAddress_;  // Of the memory operand, once it is known.
};

}  // namespace glassbox::x86
