#pragma once

#include "cpu/arm/a32/shifter.h"

namespace glassbox::arm::a32 {

// In the order of A32's opcodes.
enum class Alu : u8 { And, Eor, Sub, Rsb, Add, Adc, Sbc, Rsc, Tst, Teq, Cmp, Cmn, Orr, Mov, Bic, Mvn, Orn };

// A data-processing instruction, but for its second operand.
struct Operation {
    Alu alu;
    bool setsFlags;
    unsigned rd = 0;
    unsigned rn = 0;

    bool isTest() const { return alu >= Alu::Tst && alu <= Alu::Cmn; }
    bool isMove() const { return alu == Alu::Mov || alu == Alu::Mvn; }
    bool isArithmetic() const {
        return (alu >= Alu::Sub && alu <= Alu::Rsc) || alu == Alu::Cmp || alu == Alu::Cmn;
    }
    bool wantsCarry() const { return setsFlags && !isArithmetic(); }
};

void perform(Translator& t, Operation operation, Shifted operand);
// With a register that is shifted by an immediate.
void perform(Translator& t, Operation operation, unsigned rm, Shift shift = Shift::Lsl, unsigned count = 0);
// With a register that is shifted by a register.
void performWithShiftBy(Translator& t, Operation operation, unsigned rm, Shift shift, unsigned rs);

}  // namespace glassbox::arm::a32
