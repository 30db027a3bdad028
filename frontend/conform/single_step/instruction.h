#pragma once

#include <algorithm>

#include "frontend/conform/single_step/record.h"

namespace glassbox::conform::single_step {

// A test's instruction, as far as the rules need it. Today's decoder would misread the old chips' bytes.
struct Instruction {
    explicit Instruction(const Record& of);

    const Record& record;
    unsigned length;  // Without the HLT.
    bool isLocked = false, repeats = false, hasWideOperands = false, hasWideAddresses = false;
    std::optional<Register> segmentPrefix;
    u16 opcode = 0;         // With 0F in its high byte, if it has two.
    u8 modrm = 0, sib = 0;  // What follows the opcode, whatever that is.

    bool isOneOf(std::initializer_list<u16> opcodes) const {
        return std::ranges::count(opcodes, opcode) != 0;
    }
    bool isIn(u16 first, u16 last) const { return opcode >= first && opcode <= last; }
    unsigned reg() const { return bitField(modrm, 3, 3); }
    u8 lastByte() const { return record.bytes[length - 1]; }
    // Where bit 0 of the opcode chooses between a byte and a word.
    unsigned operandBits() const {
        return opcode < 0x100 && opcode % 2 == 0 ? 8 : (hasWideOperands ? 32 : 16);
    }

    bool hasModrm() const;
    bool hasMemoryOperand() const { return hasModrm() && modrm < 0xc0; }
    bool isGroup() const;
    bool isLockable() const;
    bool isString() const { return isIn(0x6c, 0x6f) || isIn(0xa4, 0xa7) || isIn(0xaa, 0xaf); }
    bool isDivision() const { return opcode == 0xd4 || (isIn(0xf6, 0xf7) && reg() >= 6); }
    bool isShift() const { return isIn(0xc0, 0xc1) || isIn(0xd0, 0xd3); }
    bool isDoubleShift() const { return isOneOf({0xfa4, 0xfa5, 0xfac, 0xfad}); }
    bool shiftsByCl() const { return isOneOf({0xd2, 0xd3, 0xfa5, 0xfad}); }
    // Masked, as from the 80186 on.
    unsigned shiftCount() const {
        return isIn(0xd0, 0xd1) ? 1 : (shiftsByCl() ? record.before(Cx) : lastByte()) % 32;
    }
    // The 8086's files do not say which interrupt a test takes.
    bool interrupts() const;
    // As in the names of the suite's files, without size prefixes: "0FBA.4".
    std::string name() const;
};

}  // namespace glassbox::conform::single_step
