// Arm ARM F1.4: the encodings of the data-processing instructions, shifts and moves among them.

#include <algorithm>

#include "cpu/arm/a32/alu.h"
#include "cpu/arm/a32/tables.h"

namespace glassbox::arm::a32 {
namespace {

// `op` ends with the S bit.
constexpr Encoding kArmImmediate{"xxxx 001 op:5 rn:4 rd:4 imm:12"};
constexpr Encoding kArmShifted{"xxxx 000 op:5 rn:4 rd:4 count:5 shift:2 0 rm:4"};
constexpr Encoding kArmShiftedBy{"xxxx 000 op:5 rn:4 rd:4 rs:4 0 shift:2 1 rm:4"};
constexpr Encoding kArmMoveHalf{"xxxx 00110 top:1 00 imm:4 rd:4 imm:12"};

constexpr Encoding kWideImmediate{"11110 imm:1 0 op:4 s:1 rn:4 0 imm:3 rd:4 imm:8"};
constexpr Encoding kWideShifted{"11101 01 op:4 s:1 rn:4 0 count:3 rd:4 count:2 shift:2 rm:4"};
constexpr Encoding kWideShiftBy{"11111 010 0 shift:2 s:1 rm:4 1111 rd:4 0000 rs:4"};
constexpr Encoding kWideAdd{"11110 imm:1 10 op:4 rn:4 0 imm:3 rd:4 imm:8"};
constexpr Encoding kWideMoveHalf{"11110 imm:1 10 top:1 100 high:4 0 imm:3 rd:4 imm:8"};

constexpr Encoding kNarrowShift{"000 shift:2 count:5 rm:3 rd:3"};
constexpr Encoding kNarrowAdd{"00011 immediate:1 sub:1 rm:3 rn:3 rd:3"};
constexpr Encoding kNarrowImmediate{"001 op:2 rd:3 imm:8"};
constexpr Encoding kNarrowTwoRegisters{"010000 op:4 rm:3 rd:3"};
constexpr Encoding kNarrowHighRegisters{"010001 op:2 rd:1 rm:4 rd:3"};
constexpr Encoding kNarrowAddress{"1010 sp:1 rd:3 imm:8"};
constexpr Encoding kNarrowAdjustSp{"10110000 sub:1 imm:7"};

template <const Encoding& kFormat>
Shift shiftOf(Fields<kFormat> f) {
    return static_cast<Shift>(f["shift"]);
}

template <const Encoding& kFormat>
std::optional<Operation> armOperation(Translator& t, Fields<kFormat> f) {
    const Operation operation{static_cast<Alu>(f["op"] >> 1), bitSet(f["op"], 0), f["rd"], f["rn"]};
    const unsigned unusedField = operation.isTest() ? operation.rd : (operation.isMove() ? operation.rn : 0);
    return t.predictable(unusedField == 0) ? std::optional{operation} : std::nullopt;
}

void armImmediate(Translator& t, Fields<kArmImmediate> f) {
    if (const std::optional<Operation> operation = armOperation(t, f)) {
        perform(t, *operation, expandArmImmediate(t, f["imm"]));
    }
}

void armShifted(Translator& t, Fields<kArmShifted> f) {
    if (const std::optional<Operation> operation = armOperation(t, f)) {
        perform(t, *operation, f["rm"], shiftOf(f), f["count"]);
    }
}

void armShiftedBy(Translator& t, Fields<kArmShiftedBy> f) {
    if (const std::optional<Operation> operation = armOperation(t, f)) {
        performWithShiftBy(t, *operation, f["rm"], shiftOf(f), f["rs"]);
    }
}

template <const Encoding& kFormat>
void moveHalf(Translator& t, Fields<kFormat> f) {
    const u32 half = f.valueOr("high", 0) << 12 | f["imm"];
    if (!t.avoidsPc({f["rd"]})) {
        return;
    }
    const Value bottom = f.isSet("top") ? t.bitAnd(t.r(f["rd"]), UINT16_MAX) : Value{};
    t.setR(f["rd"], bottom ? t.bitOr(bottom, t.word(half << 16)) : t.word(half));
}

// The PC as an operand makes some of these moves, and as the destination, tests.
template <const Encoding& kFormat>
std::optional<Operation> wideOperation(Translator& t, Fields<kFormat> f) {
    using enum Alu;
    struct Opcode {
        std::optional<Alu> plain, withoutRd, withoutRn;
    };
    static constexpr std::array<Opcode, 16> kOpcodes{{{And, Tst},
                                                      {Bic},
                                                      {Orr, {}, Mov},
                                                      {Orn, {}, Mvn},
                                                      {Eor, Teq},
                                                      {},
                                                      {},
                                                      {},
                                                      {Add, Cmn},
                                                      {},
                                                      {Adc},
                                                      {Sbc},
                                                      {},
                                                      {Sub, Cmp},
                                                      {Rsb},
                                                      {}}};
    const Opcode& opcode = kOpcodes[f["op"]];
    if (!opcode.plain) {
        t.undefined();
        return std::nullopt;
    }
    Operation operation{*opcode.plain, f.isSet("s"), f["rd"], f["rn"]};
    if (opcode.withoutRd && operation.setsFlags && operation.rd == kPc) {
        operation = {*opcode.withoutRd, true, 0, operation.rn};
    } else if (opcode.withoutRn && operation.rn == kPc) {
        operation = {*opcode.withoutRn, operation.setsFlags, operation.rd};
    }
    return t.avoidsPc({operation.rd, operation.rn, f.valueOr("rm", 0)}) ? std::optional{operation}
                                                                        : std::nullopt;
}

void wideImmediate(Translator& t, Fields<kWideImmediate> f) {
    if (const std::optional<Operation> operation = wideOperation(t, f)) {
        const std::optional<Shifted> operand = expandThumbImmediate(t, f["imm"]);
        if (operand) {
            perform(t, *operation, *operand);
        } else {
            t.unpredictable();
        }
    }
}

void wideShifted(Translator& t, Fields<kWideShifted> f) {
    if (const std::optional<Operation> operation = wideOperation(t, f)) {
        perform(t, *operation, f["rm"], shiftOf(f), f["count"]);
    }
}

void wideShiftBy(Translator& t, Fields<kWideShiftBy> f) {
    performWithShiftBy(t, {Alu::Mov, f.isSet("s"), f["rd"]}, f["rm"], shiftOf(f), f["rs"]);
}

// With the PC, it is ADR.
void addOffset(Translator& t, unsigned rd, unsigned rn, i64 offset) {
    if (t.avoidsPc({rd})) {
        t.setR(rd, rn == kPc ? t.trunc(I32, t.literalAddress(offset)) : t.add(t.r(rn), offset));
    }
}

void wideAdd(Translator& t, Fields<kWideAdd> f, int sign) {
    addOffset(t, f["rd"], f["rn"], sign * i64{f["imm"]});
}

// Most 16-bit instructions set the flags unless they are in an IT block.
Operation narrowOperation(const Translator& t, Alu alu, unsigned rd, unsigned rn) {
    Operation operation{alu, !t.inItBlock(), rd, rn};
    operation.setsFlags |= operation.isTest();
    return operation;
}

void narrowShift(Translator& t, Fields<kNarrowShift> f) {
    if (t.predictable(!t.inItBlock() || shiftOf(f) != Shift::Lsl || f["count"] != 0)) {
        perform(t, narrowOperation(t, Alu::Mov, f["rd"], 0), f["rm"], shiftOf(f), f["count"]);
    }
}

void narrowAdd(Translator& t, Fields<kNarrowAdd> f) {
    const Operation operation = narrowOperation(t, f.isSet("sub") ? Alu::Sub : Alu::Add, f["rd"], f["rn"]);
    perform(t, operation, {f.isSet("immediate") ? t.word(f["rm"]) : t.r(f["rm"])});
}

void narrowImmediate(Translator& t, Fields<kNarrowImmediate> f) {
    constexpr std::array kOpcodes{Alu::Mov, Alu::Cmp, Alu::Add, Alu::Sub};
    perform(t, narrowOperation(t, kOpcodes[f["op"]], f["rd"], f["rd"]), {t.word(f["imm"])});
}

void narrowTwoRegisters(Translator& t, Fields<kNarrowTwoRegisters> f, Alu alu) {
    perform(t, narrowOperation(t, alu, f["rd"], f["rd"]), f["rm"]);
}

void narrowShiftBy(Translator& t, Fields<kNarrowTwoRegisters> f, Shift shift) {
    performWithShiftBy(t, narrowOperation(t, Alu::Mov, f["rd"], 0), f["rd"], shift, f["rm"]);
}

void narrowNegate(Translator& t, Fields<kNarrowTwoRegisters> f) {
    perform(t, narrowOperation(t, Alu::Rsb, f["rd"], f["rm"]), {t.word(0)});
}

void narrowHighRegisters(Translator& t, Fields<kNarrowHighRegisters> f, Alu alu) {
    const auto [low, high] = std::minmax({f["rd"], f["rm"]});
    const bool isPredictable = alu == Alu::Cmp ? high >= 8 && high != kPc : alu == Alu::Mov || low != kPc;
    if (t.predictable(isPredictable)) {
        perform(t, {alu, alu == Alu::Cmp, f["rd"], f["rd"]}, f["rm"]);
    }
}

void narrowAddress(Translator& t, Fields<kNarrowAddress> f) {
    addOffset(t, f["rd"], f.isSet("sp") ? kSp : kPc, f["imm"] * 4);
}

void narrowAdjustSp(Translator& t, Fields<kNarrowAdjustSp> f) {
    addOffset(t, kSp, kSp, i64{f["imm"]} * (f.isSet("sub") ? -4 : 4));
}

constexpr std::array kArmRows{
    row<kArmImmediate, armImmediate>("data processing (immediate)", "op!=10xx0"),
    row<kArmShifted, armShifted>("data processing (register)", "op!=10xx0"),
    row<kArmShiftedBy, armShiftedBy>("data processing (shifted by register)", "op!=10xx0"),
    row<kArmMoveHalf, moveHalf<kArmMoveHalf>>("movw/movt"),
};
constexpr std::array kWideRows{
    row<kWideImmediate, wideImmediate>("data processing (immediate)"),
    row<kWideShifted, wideShifted>("data processing (register)", "op!=0110"),
    row<kWideShiftBy, wideShiftBy>("shift (register)"),
    row<kWideAdd, wideAdd, 1>("addw/adr", "op=0000"),
    row<kWideAdd, wideAdd, -1>("subw/adr", "op=1010"),
    row<kWideMoveHalf, moveHalf<kWideMoveHalf>>("movw/movt"),
};
constexpr std::array kNarrowRows{
    row<kNarrowShift, narrowShift>("shift (immediate)", "shift!=11"),
    row<kNarrowAdd, narrowAdd>("add/sub"),
    row<kNarrowImmediate, narrowImmediate>("mov/cmp/add/sub (immediate)"),
    row<kNarrowTwoRegisters, narrowTwoRegisters, Alu::And>("and", "op=0000"),
    row<kNarrowTwoRegisters, narrowTwoRegisters, Alu::Eor>("eor", "op=0001"),
    row<kNarrowTwoRegisters, narrowShiftBy, Shift::Lsl>("lsl (register)", "op=0010"),
    row<kNarrowTwoRegisters, narrowShiftBy, Shift::Lsr>("lsr (register)", "op=0011"),
    row<kNarrowTwoRegisters, narrowShiftBy, Shift::Asr>("asr (register)", "op=0100"),
    row<kNarrowTwoRegisters, narrowTwoRegisters, Alu::Adc>("adc", "op=0101"),
    row<kNarrowTwoRegisters, narrowTwoRegisters, Alu::Sbc>("sbc", "op=0110"),
    row<kNarrowTwoRegisters, narrowShiftBy, Shift::Ror>("ror (register)", "op=0111"),
    row<kNarrowTwoRegisters, narrowTwoRegisters, Alu::Tst>("tst", "op=1000"),
    row<kNarrowTwoRegisters, narrowNegate>("rsb", "op=1001"),
    row<kNarrowTwoRegisters, narrowTwoRegisters, Alu::Cmp>("cmp", "op=1010"),
    row<kNarrowTwoRegisters, narrowTwoRegisters, Alu::Cmn>("cmn", "op=1011"),
    row<kNarrowTwoRegisters, narrowTwoRegisters, Alu::Orr>("orr", "op=1100"),
    row<kNarrowTwoRegisters, narrowTwoRegisters, Alu::Bic>("bic", "op=1110"),
    row<kNarrowTwoRegisters, narrowTwoRegisters, Alu::Mvn>("mvn", "op=1111"),
    row<kNarrowHighRegisters, narrowHighRegisters, Alu::Add>("add (high registers)", "op=00"),
    row<kNarrowHighRegisters, narrowHighRegisters, Alu::Cmp>("cmp (high registers)", "op=01"),
    row<kNarrowHighRegisters, narrowHighRegisters, Alu::Mov>("mov (high registers)", "op=10"),
    row<kNarrowAddress, narrowAddress>("adr/add (sp)"),
    row<kNarrowAdjustSp, narrowAdjustSp>("add/sub (sp)"),
};
static_assert(noOverlaps(kArmRows) && noOverlaps(kWideRows) && noOverlaps(kNarrowRows));

}  // namespace

Tables dataProcessingTables() { return {kArmRows, kWideRows, kNarrowRows}; }

}  // namespace glassbox::arm::a32
