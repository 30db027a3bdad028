#include "frontend/conform/single_step/rules.h"

#include <fmt/core.h>

namespace glassbox::conform::single_step {
namespace {

using I = const Instruction&;

constexpr u8 kInvalidOpcode = 6, kStackFault = 12, kGeneralProtection = 13;
constexpr u32 kCf = 1, kPf = 4, kAf = 0x10, kZf = 0x40, kSf = 0x80, kOf = 0x800;
constexpr u32 kStatus = kCf | kPf | kAf | kZf | kSf | kOf;

bool overrunsSegment(I i) {
    const u8 vector = i.record.vector.value_or(0);
    return vector == kStackFault || vector == kGeneralProtection;
}

// The bytes that it touches end a segment with half a word, and go on at its start.
bool splitsWordAtSegmentEnd(I i) {
    if (i.isString() && i.operandBits() == 8) {
        return false;
    }
    return std::ranges::any_of(std::array{Es, Cs, Ss, Ds}, [&](Register segment) {
        u32 bytes = 0;
        while (bytes <= UINT16_MAX && i.record.touches(i.record.address(segment, UINT16_MAX - bytes))) {
            ++bytes;
        }
        return bytes % 2 != 0 && i.record.touches(i.record.address(segment, 0));
    });
}

bool overwritesItself(I i) {
    const bool runsOn = i.record.chip != Chip::I8086 || (i.repeats && i.isString());
    for (unsigned offset = 0; runsOn && offset < i.record.bytes.size(); ++offset) {
        const auto written = i.record.changed.ram.find(i.record.address(Cs, i.record.before(Ip) + offset));
        if (written != i.record.changed.ram.end() && written->second != i.record.bytes[offset] &&
            (offset == i.length || i.repeats)) {
            return true;
        }
    }
    return false;
}

bool usesStackSegment(I i) {
    const unsigned rm = i.modrm % 8;
    const bool isBasedOnBp = i.hasMemoryOperand() && (rm == 2 || rm == 3 || (rm == 6 && i.modrm >= 0x40));
    const bool hasOperand = i.hasMemoryOperand() || i.isIn(0xa0, 0xa3);
    return hasOperand ? i.segmentPrefix.value_or(isBasedOnBp ? Ss : Ds) == Ss : true;
}

bool adjustmentCarries(I i) {
    const u8 al = i.record.before(Ax);
    const bool adjusts = al % 16 > 9 || (i.record.before(Flags) & kAf) != 0;
    return adjusts && ((i.opcode == 0x37 && al >= 0xfa) || (i.opcode == 0x3f && al < 6));
}

// With AF set, it corrects the upper digit only above 0x9F, and a borrow from the lower one sets no carry.
bool adjustsDecimalDifferently(I i) {
    const u8 al = i.record.before(Ax);
    return i.isOneOf({0x27, 0x2f}) && (i.record.before(Flags) & (kAf | kCf)) == kAf &&
           ((al > 0x99 && al <= 0x9f) || (i.opcode == 0x2f && al < 6));
}

// IDIV has given the least quotient, which with its remainder fits no divisor.
bool missesDivideOverflow(I i) {
    if (!i.isIn(0xf6, 0xf7) || i.reg() != 7 || i.interrupts()) {
        return false;
    }
    const Record& r = i.record;
    const unsigned bits = i.operandBits();
    const u64 dividend =
        bits == 8 ? r.before(Ax) : u64{r.before(Dx)} << bits | (r.before(Ax) & lowMask(bits));
    const i64 remainder = signExtend(bits == 8 ? r.after(Ax) >> 8 : r.after(Dx), bits);
    const i64 least = -(i64{1} << (bits - 1));
    const i128 divisor = (i128{static_cast<i64>(signExtend(dividend, 2 * bits))} - remainder) / least;
    return static_cast<i64>(signExtend(r.after(Ax), bits)) == least && (divisor < least || divisor >= -least);
}

// A flaw of the capture, in three tests of the 80286 set.
bool pushesStackSegmentAsCode(I i) {
    const Record& r = i.record;
    const auto holdsSs = [&](unsigned byte) {
        const auto found = r.changed.ram.find(r.address(Ss, r.after(Sp) + 2 + byte));
        return found != r.changed.ram.end() && found->second == bitField(r.before(Ss), 8 * byte, 8);
    };
    return i.interrupts() && static_cast<u16>(r.before(Ss) ^ r.before(Cs)) != 0 && holdsSs(0) && holdsSs(1);
}

bool readsChipsOwnPort(I i) {
    constexpr u16 kRemapRegister = 0x22;
    const u16 port = i.isIn(0xe4, 0xe5) ? i.lastByte() : i.record.before(Dx);
    return i.isOneOf({0x6c, 0x6d, 0xe4, 0xe5, 0xec, 0xed}) && port <= kRemapRegister + 1 &&
           port + i.operandBits() / 8 > kRemapRegister;
}

constexpr u8 k8086 = 1, k286 = 2, k386 = 4, kAll = k8086 | k286 | k386;

struct Rule {
    u8 chips;
    std::string_view text;  // It follows the chip's name.
    bool (*applies)(I);
};

// clang-format off
constexpr std::array kRules{
    Rule{kAll, "was not in real mode", [](I i) { return !i.record.isRealMode; }},
    Rule{kAll, "had no coprocessor for x87 instructions", [](I i) { return i.isIn(0xd8, 0xdf); }},
    Rule{k8086, "has aliases in opcodes that later CPUs reuse",
         [](I i) { return i.isIn(0x60, 0x6f) || i.isOneOf({0x0f, 0xc0, 0xc1, 0xc8, 0xc9, 0xf1}); }},
    Rule{k8086, "runs encodings that later CPUs refuse", [](I i) {
             return (i.isOneOf({0x8f, 0xc6, 0xc7}) && i.reg() != 0) || (i.opcode == 0xfe && i.reg() > 1) ||
                    (i.opcode == 0xff && i.reg() == 7) || (i.opcode == 0x8e && i.reg() == 1) ||
                    (!i.hasMemoryOperand() && (i.isOneOf({0x8d, 0xc4, 0xc5}) || (i.opcode == 0xff && (i.reg() == 3 || i.reg() == 5)))); }},
    Rule{k8086, "has SETMO in place of a shift", [](I i) { return i.isShift() && i.reg() == 6; }},
    Rule{k8086, "decodes two bits of a segment register's number", [](I i) { return i.isOneOf({0x8c, 0x8e}) && i.reg() > 3; }},
    Rule{k8086, "pushes SP after decrementing it", [](I i) { return i.opcode == 0x54 || (i.opcode == 0xff && i.modrm == 0xf4); }},
    Rule{k8086, "does not mask shift counts", [](I i) { return i.shiftsByCl() && i.record.before(Cx) % 256 > 31; }},
    Rule{k8086, "returns to the next instruction after a divide error", [](I i) { return i.isDivision() && i.interrupts(); }},
    Rule{k8086, "negates the quotient of IDIV under REP", [](I i) { return i.isIn(0xf6, 0xf7) && i.reg() == 7 && i.repeats; }},
    Rule{k8086, "does not carry from AL into AH in AAA and AAS", adjustmentCarries},
    Rule{k8086, "wraps a word or an instruction round the end of its segment",
         [](I i) { return splitsWordAtSegmentEnd(i) || i.record.before(Ip) + i.length > 0x10000; }},
    Rule{k8086, "has other thresholds in DAA and DAS", adjustsDecimalDifferently},
    // The file leaves out the operands of an invalid MOV, which the chip counts.
    Rule{k286, "limits an instruction to 10 bytes",
         [](I i) { return i.length > 10 || (i.isIn(0xc6, 0xc7) && i.reg() != 0 && i.record.vector == kGeneralProtection); }},
    Rule{k286 | k386, "misses some overflows of IDIV", missesDivideOverflow},
    Rule{k286 | k386, "was recorded pushing SS in place of CS", pushesStackSegmentAsCode},
    Rule{k386, "raises #UD for an instruction of over 15 bytes", [](I i) { return i.length > 15 && i.record.vector == kInvalidOpcode; }},
    Rule{kAll, "allows LOCK where later CPUs raise #UD",
         [](I i) { return i.isLocked && !i.isLockable() && (i.record.vector != kInvalidOpcode || i.opcode == 0xcd); }},
    Rule{k286, "has no FS or GS", [](I i) { return i.isOneOf({0x8c, 0x8e}) && i.reg() / 2 == 2; }},
    Rule{k286, "advances its registers before a string instruction faults", [](I i) { return overrunsSegment(i) && i.isString(); }},
    Rule{k286 | k386, "leaves part of its work done when PUSHA, POPA, ENTER or POP to memory faults",
         [](I i) { return overrunsSegment(i) && i.isOneOf({0x60, 0x61, 0x8f, 0xc8}); }},
    Rule{k286, "raises #GP, not #SS, past the end of the stack segment",
         [](I i) { return i.record.vector == kGeneralProtection && i.opcode != 0xcd && usesStackSegment(i); }},
    Rule{k386, "scales the base of a SIB byte that has no index",
         [](I i) { return i.hasWideAddresses && i.hasMemoryOperand() && i.modrm % 8 == 4 && bitField(i.sib, 3, 3) == 4 && i.sib >= 0x40; }},
    Rule{k386, "leaves a 16-bit double shift by more than 16 undefined",
         [](I i) { return i.isDoubleShift() && !i.hasWideOperands && i.shiftCount() > 16 && !i.interrupts(); }},
    Rule{k386, "reads only the selector when it pops 32 bits into a segment register",
         [](I i) { return i.hasWideOperands && i.isOneOf({0x07, 0x17, 0x1f, 0xfa1, 0xfa9}) && i.record.before(Sp) % 0x10000 > 0xfffc; }},
    Rule{k386, "has a register of its own at port 0x22", readsChipsOwnPort},
    Rule{kAll, "runs prefetched bytes after overwriting them", overwritesItself},
};
// clang-format on

u32 undefinedByShift(I i) {
    const unsigned count = i.shiftCount();
    const bool rotates = i.isShift() && i.reg() < 4;
    const bool losesCarry = i.isShift() && !rotates && i.reg() != 7 && count >= i.operandBits();
    return count == 0 ? 0 : (count > 1 ? kOf : 0) | (rotates ? 0 : kAf) | (losesCarry ? kCf : 0);
}

// Intel SDM vol. 1, appendix A. Not every copy of a suite has its metadata beside it.
u32 undefinedFlags(I i) {
    const unsigned operation = i.opcode < 0x40 ? i.opcode / 8 : i.reg();
    const bool isArithmetic = (i.opcode < 0x40 && i.opcode % 8 < 6) || i.isIn(0x80, 0x83);
    const bool isLogic = isArithmetic && (operation == 1 || operation == 4 || operation == 6);
    const bool isUnary = i.isIn(0xf6, 0xf7);
    if (isLogic || i.isOneOf({0x84, 0x85, 0xa8, 0xa9}) || (isUnary && i.reg() < 2)) {
        return kAf;
    }
    if (i.isOneOf({0x69, 0x6b, 0xfaf}) || (isUnary && i.reg() / 2 == 2)) {
        return kStatus & ~(kCf | kOf);
    }
    if (i.isDivision() && (isUnary || i.interrupts())) {
        return kStatus;
    }
    switch (i.opcode) {
        case 0x27:
        case 0x2f: return kOf;
        case 0x37:
        case 0x3f: return kStatus & ~(kCf | kAf);
        case 0xd4:
        case 0xd5: return kOf | kAf | kCf;
        case 0xfa3:
        case 0xfab:
        case 0xfb3:
        case 0xfba:
        case 0xfbb: return kStatus & ~(kCf | kZf);
        case 0xfbc:
        case 0xfbd: return kStatus & ~kZf;
        default: return 0;
    }
}

}  // namespace

std::string_view nameOf(Chip chip) {
    constexpr std::array<std::string_view, 3> kNames{"8086", "80286", "80386"};
    return kNames[static_cast<u8>(chip)];
}

std::string skipRule(const Instruction& instruction) {
    const Chip chip = instruction.record.chip;
    const auto* found = std::ranges::find_if(kRules, [&](const Rule& rule) {
        return bitSet(rule.chips, static_cast<u8>(chip)) && rule.applies(instruction);
    });
    return found == kRules.end() ? "" : fmt::format("the {} {}", nameOf(chip), found->text);
}

u32 comparedBits(const Instruction& i, Register id, u16 publishedFlags) {
    constexpr u32 kCommonFlags = 0xfd5, kVm = 1 << 17;
    const bool is386 = i.record.chip == Chip::I80386;
    if (id == Flags) {
        // The published masks take no account of a shift's count.
        const bool shifts = i.isShift() || i.isDoubleShift();
        return (kCommonFlags & (shifts ? ~undefinedByShift(i) : publishedFlags & ~undefinedFlags(i))) |
               (is386 ? kVm : 0);
    }
    // The 80386 loads the top of ESP in POPAD, and leaves the top undefined in a move from a segment
    // register.
    const bool hasLooseTop =
        i.hasWideOperands &&
        ((i.opcode == 0x61 && id == Sp) || (i.opcode == 0x8c && !i.hasMemoryOperand() && id == i.modrm % 8));
    return is386 && !isSegment(id) && !hasLooseTop ? UINT32_MAX : UINT16_MAX;
}

}  // namespace glassbox::conform::single_step
