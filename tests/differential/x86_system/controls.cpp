// The families that read and write system registers, flags and ports.

#include "tests/differential/x86_system/families.h"

namespace glassbox::x86::system_fuzz {
namespace {

// Bochs's CPU has CR4.VMXE, and none of ours does.
constexpr u64 kForeignCr4 = 0x2000;

// ModRM's mode is ignored.
Operand anyModeOf(World& w, unsigned number) {
    return {{}, static_cast<u8>(w.dice.pick({0xc0, 0xc0, 0x40, 0}) | number)};
}

u64 newControlValue(World& w, unsigned number) {
    Dice& dice = w.dice;
    const u64 stray = dice.twists() ? dice.anyBit(64) : 0;
    using namespace cr0;
    switch (number) {
        case 0:
            return w.r.cr0 ^ stray ^
                   dice.pick({0, kPg, kPg | kPe, kPe, kCd, kNw, kCd | kNw, kWp, kEt, dice.someOf(0x3e)});
        case 3: return w.r.cr3 ^ stray ^ dice.pick({0, 8, 0x20, dice.someOf(0xfff), u64{1} << 63});
        case 4: return (w.r.cr4 ^ stray ^ dice.anyBit(dice.oneIn(2) ? 8 : 23)) & ~kForeignCr4;
        default: return dice.next();
    }
}

// Tables through which the code goes on once paging starts, in whichever format that is.
void prepareForPaging(World& w) {
    w.r.efer |= w.dice.maybe(efer::kLme);
    w.r.cr3 = page::kPml4;
    const bool isLong = (w.r.efer & efer::kLme) != 0;
    if ((w.r.cr4 & cr4::kPae) == 0) {
        w.r.cr4 |= cr4::kPse;
        return w.put(page::kPml4, 0x83, sizeof(u32));
    }
    w.put(page::kPml4, page::kPdpt | (isLong ? 3 : 1) | (w.dice.twists() ? w.dice.anyBit(9) : 0),
          sizeof(u64));
    w.put(page::kPdpt, 0x83, sizeof(u64));
    for (const unsigned index : {1, 2, 3}) {
        w.put(page::kPml4 + 8 * index, w.dice.twists() ? w.dice.anyBit(64) | w.dice.below(2) : 0,
              sizeof(u64));
    }
}

}  // namespace

void controlRegister(World& w) {
    if (!w.pages()) {
        prepareForPaging(w);
    }
    const unsigned number = w.dice.oneIn(20) ? w.dice.below(8) : w.dice.pick({0, 0, 0, 2, 3, 4, 4});
    switch (w.dice.below(12)) {
        case 0: return w.emit({0x0f, 0x20}, 0, number, anyModeOf(w, Rax));
        case 1: return w.emit({0x0f, 0x01}, w.anyOperandBytes(), 4, w.holding(0, sizeof(u16)));        // SMSW
        case 2: return w.emit({0x0f, 0x01}, 0, 6, w.holding(w.dice.someOf(UINT16_MAX), sizeof(u16)));  // LMSW
        case 3: return w.emit({0x0f, 0x06});                                                           // CLTS
        default:
            w.setRegister(Rax, newControlValue(w, number));
            w.emit({0x0f, 0x22}, 0, number, anyModeOf(w, Rax));
    }
}

void debugRegister(World& w) {
    constexpr u64 kConditions = 0xffff'0000;
    w.r.dr7 |= w.dice.maybe(dr7::kGd, 6);
    const unsigned number = w.dice.below(8);
    u64 value = w.dice.next();
    if (number >= kBreakpointCount) {
        // An enabled breakpoint needs a condition that is defined.
        value &= UINT32_MAX & ~(w.dice.oneIn(2) ? kConditions : dr7::kEnables);
        value |= w.dice.twists() ? w.dice.anyBit(32) << 32 : 0;
    }
    w.setRegister(Rax, value);
    w.emit({0x0f, w.dice.pick({0x21, 0x23, 0x23})}, 0, number, anyModeOf(w, Rax));
}

void modelSpecificRegister(World& w) {
    constexpr u32 kEfer = 0xc000'0080, kPat = 0x277;
    Dice& dice = w.dice;
    if (w.r.is64Bit() && dice.oneIn(4)) {
        w.setRegister(Rax, dice.oneIn(4) ? dice.next() : signExtend(dice.next(), kLinearAddressBits));
        if (dice.oneIn(3)) {
            return w.emit({0x0f, 0x01, 0xf8});  // SWAPGS
        }
        return w.emit(
            {0xf3, dice.pick({0x40, 0x48}), 0x0f, 0xae, 0xc0 | dice.below(4) << 3});  // RDFSBASE and its kin
    }
    const u32 index =
        dice.pick({0x174, 0x175, 0x176, kPat, kEfer, kEfer, kEfer, 0xc000'0081, 0xc000'0082, 0xc000'0083,
                   0xc000'0084, 0xc000'0100, 0xc000'0101, 0xc000'0102, 0xc000'0103, 0xc000'0200, 0x5555});
    u64 value = dice.pick(
        {dice.next(), dice.someOf(UINT32_MAX), dice.someOf(lowMask(47)), ~dice.someOf(lowMask(47))});
    if (index == kEfer) {
        value = w.r.efer ^ dice.pick({efer::kSce, efer::kLme, efer::kLma, efer::kNxe, dice.anyBit(64)});
    } else if (index == kPat) {
        value = dice.someOf(0x0303'0303'0303'0303) ^ 0x0404'0404'0404'0404 ^ dice.maybe(dice.anyBit(64));
    }
    w.setRegister(Rcx, dice.next() << 32 | index);
    w.setRegister(Rax, dice.next() << 32 | (value & UINT32_MAX));
    w.setRegister(Rdx, dice.next() << 32 | value >> 32);
    if (!dice.oneIn(6)) {
        w.emit({0x0f, 0x30});
    }
    w.emit({0x0f, 0x32});
}

void flagsAndPrivilege(World& w) {
    Dice& dice = w.dice;
    switch (dice.below(8)) {
        case 0: return w.emit({dice.pick({0xfa, 0xfb, 0xf4})});        // CLI, STI, HLT
        case 1: return w.emit({0x0f, 0x01, dice.pick({0xca, 0xcb})});  // CLAC, STAC
        case 2: return w.emit({0x0f, dice.pick({0x08, 0x09})});        // INVD, WBINVD
        case 3: return w.emit({0x0f, 0x01}, 0, 7, w.memory(1));        // INVLPG
        case 4: return w.emit({0x9c}, w.anyOperandBytes());
        case 5: {  // INVPCID
            const Operand descriptor = w.memory(16);
            w.setRegister(Rax, dice.below(5));
            w.put(descriptor.physical.value_or(0), dice.maybe(dice.anyBit(14)), sizeof(u64));
            w.put(descriptor.physical.value_or(0) + sizeof(u64), dice.anyBit(52), sizeof(u64));
            return w.emit({0x66, 0x0f, 0x38, 0x82}, 0, Rax, descriptor);
        }
        default:
            w.fillStack({dice.next() & ~dice.maybe(rflags::kTf)}, sizeof(u64));
            w.emit({0x9d}, w.anyOperandBytes());
    }
}

// No device of Bochs's answers at these ports.
void port(World& w) {
    constexpr u64 kTss = page::kTss + kTableOffset;
    Dice& dice = w.dice;
    const bool isImmediate = dice.oneIn(4);
    const u64 number = isImmediate ? 0xe0 + dice.below(5) : 0x1230 + dice.below(16);
    const u64 bitmap = 0x68 + dice.below(0x80);
    w.put(kTss + 0x66, bitmap, sizeof(u16));
    w.put(kTss + bitmap + number / 8, dice.maybe(dice.anyBit(12)), sizeof(u16));
    if (dice.twists()) {
        w.r.segments[Tr].limit = bitmap + number / 8 + dice.below(3) - 1;
    }
    if ((w.r.cr4 & cr4::kDe) != 0 && dice.oneIn(4)) {
        w.r.breakpoints[3] = number + dice.below(6) - 2;
        w.r.dr7 |= (2 | dice.pick({0, 1, 3}) << 2) << 28 | 0x80;
    }
    w.setRegister(Rdx, dice.next() << 16 | number);
    const unsigned bytes = dice.pick({2, 4});
    const u64 variant = dice.below(4);
    if (isImmediate) {
        w.emit({0xe4 + variant, number}, bytes);
    } else if (dice.oneIn(2)) {
        w.emit({0xec + variant}, bytes);
    } else {
        w.aim(variant < 2 ? Es : Ds, variant < 2 ? Rdi : Rsi, bytes, w.r.is64Bit() ? 64 : 8 * w.codeBytes());
        w.setRegister(Rcx, dice.below(3));
        w.emit({dice.pick({0xf3, 0x3e}), 0x6c + variant}, bytes);
    }
}

}  // namespace glassbox::x86::system_fuzz
