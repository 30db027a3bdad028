// The table of families, and those that are about segments and memory.

#include "tests/differential/x86_system/families.h"

namespace glassbox::x86::system_fuzz {
namespace {

using enum Family::Modes;

u16 selectorFor(World& w, SegmentId id) {
    if (!w.usesDescriptors()) {
        return w.dice.below(0x400);
    }
    if (w.dice.oneIn(8)) {
        return w.dice.oneIn(2) ? w.anySelector() : w.dice.below(4);
    }
    if (id == Ss) {
        return w.stack(w.cpl(), 32, false).segment.selector;
    }
    const u16 attributes = attribute::kPresent | attribute::kCodeOrData | w.dice.someOf(0xf00f) |
                           (w.cpl() + w.dice.below(4 - w.cpl())) << attribute::kDplShift;
    const u32 limit = w.dice.next();
    return w.install({0, attributes, limit, w.dice.someOf(UINT32_MAX)}, w.dice.below(w.cpl() + 1));
}

void segmentLoad(World& w) {
    const auto id = static_cast<SegmentId>(w.dice.pick({Es, Ss, Ss, Ds, Fs, Gs}));
    const u16 selector = selectorFor(w, id);
    const unsigned bytes = w.anyOperandBytes();
    const bool hasShortForms = !w.r.is64Bit() || id >= Fs;
    const u64 form = w.dice.below(4);
    if (form == 0 && hasShortForms) {
        w.fillStack({selector}, sizeof(u16));
        if (id >= Fs) {
            return w.emit({0x0f, id == Fs ? 0xa1U : 0xa9U}, bytes);
        }
        w.emit({0x07U + 8 * id}, bytes);
    } else if (form == 1 && (hasShortForms || id == Ss)) {
        const Operand pointer = w.memory(bytes + sizeof(u16));
        w.put(pointer.physical.value_or(0) + bytes, selector, sizeof(u16));
        if (id == Es || id == Ds) {
            return w.emit({id == Es ? 0xc4U : 0xc5U}, bytes, Rax, pointer);
        }
        w.emit({0x0f, 0xb0U + id}, bytes, Rax, pointer);
    } else {
        w.emit({0x8e}, bytes, w.dice.oneIn(40) ? w.dice.below(8) : u64{id}, w.holding(selector, sizeof(u16)));
    }
}

void inspectDescriptor(World& w) {
    const unsigned bytes = w.anyOperandBytes();
    w.namedSelector = w.anySelector();
    const Operand selector = w.holding(w.namedSelector, sizeof(u16));
    const u64 form = w.dice.below(7);
    if (form < 4) {
        w.emit({0x0f, 2 + form % 2}, bytes, Rax, selector);  // LAR, LSL
    } else if (form < 6 || w.r.is64Bit()) {
        w.emit({0x0f, 0}, bytes, 4 + form % 2, selector);  // VERR, VERW
    } else {
        w.emit({0x63}, bytes, Rax, selector);  // ARPL
    }
}

void tableRegister(World& w) {
    const unsigned bytes = w.anyOperandBytes();
    const unsigned which = w.dice.below(2);
    switch (w.dice.below(6)) {
        case 0: return w.emit({0x0f, 0}, bytes, which, w.holding(0, sizeof(u16)));         // SLDT, STR
        case 1: return w.emit({0x0f, 1}, bytes, which, w.memory(w.r.is64Bit() ? 10 : 6));  // SGDT, SIDT
        case 2: {                                                                          // LGDT, LIDT
            const Operand image = w.memory(w.r.is64Bit() ? 10 : 6);
            const u64 base = w.dice.twists() ? w.dice.next() : signExtend(w.dice.next(), kLinearAddressBits);
            w.put(image.physical.value_or(0) + sizeof(u16), base, sizeof(u64));
            return w.emit({0x0f, 1}, bytes, 2 + which, image);
        }
        default: {  // LLDT, LTR
            using enum SystemType;
            const SystemType type = which == 0 ? Ldt : (w.dice.oneIn(4) ? Tss16 : Tss);
            w.namedSelector = w.dice.oneIn(8)
                                  ? w.anySelector()
                                  : w.systemSegment(type, page::kTss + kTableOffset, w.dice.below(0x100));
            return w.emit({0x0f, 0}, bytes, 2 + which, w.holding(w.namedSelector, sizeof(u16)));
        }
    }
}

void stringAccess(World& w, unsigned bytes) {
    const unsigned bits = w.r.is64Bit() ? 64 : 8 * w.codeBytes();
    w.aim(Ds, Rsi, 2 * bytes, bits);
    w.aim(Es, Rdi, 2 * bytes, bits);
    w.setRegister(Rcx, w.dice.below(4));
    const u64 opcode = w.dice.pick({0xa5, 0xa5, 0xa7, 0xab, 0xad});
    if (w.dice.oneIn(2)) {
        return w.emit({opcode}, bytes);
    }
    w.emit({0xf3, opcode}, bytes == sizeof(u64) ? 0 : bytes);
}

void stackAccess(World& w, unsigned bytes) {
    switch (w.dice.below(6)) {
        case 0: return w.emit({w.dice.pick({0x50, 0x54, 0x58, 0x5c})}, bytes);
        case 1: return w.emit({0xff}, bytes, 6, w.memory(bytes));
        case 2: return w.emit({0x8f}, bytes, 0, w.memory(bytes));
        case 3: return w.emit({w.dice.pick({0x60, 0x61})}, bytes);  // PUSHA, POPA
        case 4: return w.emit({0x0f, w.dice.pick({0xa0, 0xa8})}, bytes);
        default:
            bytes = w.r.is64Bit() ? 0 : bytes;  // Bochs ignores their prefix 66 there.
            w.setRegister(Rbp, w.r.gpr[Rsp] + 0x10);
            if (w.dice.oneIn(2)) {
                return w.emit({0xc9}, bytes);
            }
            w.emit({0xc8, 8 * w.dice.below(4), 0, w.dice.below(3)}, bytes);  // ENTER
    }
}

void nearBranch(World& w) {
    const unsigned bytes = w.r.is64Bit() ? 8 : w.anyOperandBytes();
    const u64 target = (w.r.rip + 0x41 + (w.r.rip + w.r.segments[Cs].base + 1) % 2) ^
                       (w.dice.twists() ? u64{1} << w.dice.pick({16, 31, 47}) : 0);
    if (w.dice.oneIn(3)) {
        w.fillStack({target}, bytes);
        return w.emit({0xc3}, bytes);
    }
    w.emit({0xff}, bytes, w.dice.pick({2, 4}), w.holding(target & lowMask(8 * bytes), bytes));
}

void access(World& w) {
    const unsigned bytes = w.anyOperandBytes();
    switch (w.dice.below(10)) {
        case 0:
        case 1: return stringAccess(w, bytes);
        case 2:
        case 3: return stackAccess(w, bytes);
        case 4: return nearBranch(w);
        case 5: return w.emit({w.dice.pick({0x88, 0x8a})}, 0, Rax, w.memory(1));
        case 6:
            return w.emit({0x0f, w.dice.pick({0xb1, 0xc1})}, bytes, Rdx, w.memory(bytes));  // CMPXCHG, XADD
        default: return w.emit({w.dice.pick({0x01, 0x39, 0x87, 0x89, 0x8b})}, bytes, Rax, w.memory(bytes));
    }
}

void alignment(World& w) {
    w.r.cr0 |= cr0::kAm;
    w.r.rflags |= rflags::kAc;
    w.dice.setTwistOdds(4);
    access(w);
}

void anyTransfer(World& w) {
    constexpr std::array kChoices{farBranch,       callGate,          farReturn,
                                  interruptReturn, softwareInterrupt, exception};
    kChoices[w.dice.below(kChoices.size())](w);
}

void anything(World& w) {
    constexpr std::array kChoices{access, access, access, anyTransfer, anyTransfer, segmentLoad, taskSwitch};
    w.dice.setTwistOdds(60);
    kChoices[w.dice.below(kChoices.size())](w);
}

// MOV SS holds off debug exceptions and interrupts for one instruction.
void debugging(World& w) {
    if (w.dice.oneIn(4) && !w.r.is64Bit()) {
        const CachedSegment stack = w.r.segments[Ss];
        w.setRegister(Rdx, w.usesDescriptors() ? w.install(stack, w.cpl()) : stack.selector);
        w.emit({0x8e}, 0, Ss, World::inRegister(Rdx));
    }
    anything(w);
}

// clang-format off
constexpr std::array kFamilies{
    Family{"segment-load",   segmentLoad,           MostlyWithDescriptors},
    Family{"inspect",        inspectDescriptor,     MostlyWithDescriptors},
    Family{"table-register", tableRegister,         MostlyWithDescriptors, true},
    Family{"limits",         access,                Any,                   false, {.segments = 12}},
    Family{"alignment",      alignment},
    Family{"far-branch",     farBranch,             Any,                   false, {.segments = 30}},
    Family{"call-gate",      callGate,              MostlyWithDescriptors, false, {.segments = 30}},
    Family{"far-return",     farReturn,             Any,                   false, {.segments = 30}},
    Family{"iret",           interruptReturn,       Any,                   false, {.segments = 30}},
    Family{"int",            softwareInterrupt,     Any,                   false, {.segments = 30}},
    Family{"exception",      exception,             Any,                   false, {.segments = 30}},
    Family{"external",       externalEvent},
    Family{"nested",         anyTransfer,           Any,                   false, {.segments = 12, .handlers = 16, .pages = 60}},
    Family{"task",           taskSwitch,            MostlyLegacyProtected},
    Family{"system-call",    systemCall},
    Family{"port",           port},
    Family{"flags",          flagsAndPrivilege},
    Family{"control",        controlRegister,       Any,                   true},
    Family{"debug-register", debugRegister,         Any,                   true},
    Family{"msr",            modelSpecificRegister, Any,                   true},
    Family{"paging",         anything,              MostlyWithDescriptors, false, {.pages = 12}},
    Family{"debug",          debugging,             Any,                   false, {.debugging = 1}},
};
// clang-format on

}  // namespace

std::span<const Family> families() { return kFamilies; }

Case Family::make(u64 seed) const {
    using enum CpuMode;
    Dice dice{seed};
    const auto among = [&](std::initializer_list<CpuMode> list) {
        return list.begin()[dice.below(list.size())];
    };
    CpuMode mode = among(
        {Real, Virtual8086, Protected16, Protected32, Protected32, Compatible16, Compatible32, Long, Long});
    if (modes == MostlyWithDescriptors && !dice.oneIn(3)) {
        mode = among({Protected16, Protected32, Protected32, Compatible16, Compatible32, Long, Long});
    } else if (modes == MostlyLegacyProtected && !dice.oneIn(16)) {
        mode = among({Protected16, Protected32, Protected32});
    }
    World world{dice, mode, odds, favoursKernel};
    add(world);
    return world.finish();
}

}  // namespace glassbox::x86::system_fuzz
