// The families that transfer control to another segment or task.

#include "tests/differential/x86_system/families.h"

namespace glassbox::x86::system_fuzz {
namespace {

using namespace rflags;

void emitFarBranch(World& w, bool isCall, unsigned bytes, u16 selector, u64 offset) {
    w.namedSelector = selector;
    if (!w.r.is64Bit() && w.dice.oneIn(2)) {
        w.emit({isCall ? 0x9aU : 0xeaU}, bytes);
        w.immediate(offset, bytes);
        return w.immediate(selector, sizeof(u16));
    }
    const Operand pointer = w.memory(bytes + sizeof(u16));
    w.put(pointer.physical.value_or(0), offset, bytes);
    w.put(pointer.physical.value_or(0) + bytes, selector, sizeof(u16));
    w.emit({0xff}, bytes, isCall ? 3 : 5, pointer);
}

Place target(World& w, unsigned level, unsigned bytes) {
    if (w.usesDescriptors()) {
        return w.code(level, 8 * bytes, w.r.isLongMode() && w.dice.oneIn(2));
    }
    Place place = w.virtual8086Place(w.landing(level), 0);
    place.offset |= w.dice.twists() ? 0x1'0000 : 0;
    return place;
}

unsigned sameOrOuterLevel(World& w) {
    if (!w.usesDescriptors()) {
        return w.cpl();
    }
    return w.dice.twists() ? w.dice.below(4) : w.cpl() + w.dice.below(4 - w.cpl());
}

// What lies above a selector in its slot must be ignored.
u64 padded(World& w, const Place& place) {
    return place.segment.selector | w.dice.maybe(w.dice.next() << 16);
}

std::vector<u64> outerStack(World& w, const Place& code, unsigned level, unsigned bytes) {
    const Place stack = w.stack(level, 8 * bytes, w.r.isLongMode() && code.segment.has(attribute::kLong));
    const bool isShort = !stack.segment.has(attribute::kBig) && !code.segment.has(attribute::kLong);
    return {stack.offset | (isShort ? w.dice.maybe(w.dice.someOf(0xffff'0000)) : 0), padded(w, stack)};
}

u64 anyFlags(World& w) {
    const u64 rare = w.dice.maybe(kTf, 8) | w.dice.maybe(kVm, 16);
    return (w.dice.next() & ~u64{kTf | kVm}) | rare;
}

}  // namespace

void farBranch(World& w) {
    const unsigned bytes = w.anyOperandBytes();
    const Place code = target(w, w.cpl(), bytes);
    emitFarBranch(w, w.dice.oneIn(2), bytes, code.segment.selector, code.offset);
}

void callGate(World& w) {
    const bool isCall = !w.dice.oneIn(5);
    const u16 gate = w.callGate(isCall || w.dice.twists() ? w.dice.below(w.cpl() + 1) : w.cpl());
    w.fillStack({w.dice.next(), w.dice.next()}, sizeof(u64));
    const unsigned bytes = w.anyOperandBytes();
    emitFarBranch(w, isCall, bytes, gate, w.dice.next());
}

void farReturn(World& w) {
    const unsigned bytes = w.anyOperandBytes();
    const unsigned level = sameOrOuterLevel(w);
    const unsigned released = w.dice.pick({0, 0, 8, 16, w.dice.below(24)});
    const Place code = target(w, level, bytes);
    w.namedSelector = code.segment.selector;
    w.fillStack({code.offset, padded(w, code)}, bytes);
    w.fillStack(outerStack(w, code, level, bytes), bytes, 2 * bytes + released);
    w.emit({released == 0 ? 0xcbU : 0xcaU}, bytes);
    w.immediate(released, released == 0 ? 0 : sizeof(u16));
}

void interruptReturn(World& w) {
    if (w.usesDescriptors() && !w.r.isLongMode()) {
        w.r.rflags &= ~kNt;
        if (w.cpl() == 0 && w.dice.oneIn(3)) {
            const Place code = w.virtual8086Place(w.landing(3), 0);
            const Place stack = w.virtual8086Place(w.stackTop(3), 0);
            w.fillStack({code.offset | (w.dice.twists() ? 0x1'0000 : 0), padded(w, code), anyFlags(w) | kVm,
                         stack.offset | w.dice.next() << 16, padded(w, stack), w.dice.next(), w.dice.next()},
                        sizeof(u32));
            return w.emit({0xcf}, sizeof(u32));
        }
    }
    const unsigned bytes = w.anyOperandBytes();
    const unsigned level = sameOrOuterLevel(w);
    const Place code = target(w, level, bytes);
    w.namedSelector = code.segment.selector;
    w.fillStack({code.offset, padded(w, code), anyFlags(w)}, bytes);
    w.fillStack(outerStack(w, code, level, bytes), bytes, 3 * bytes);
    w.emit({0xcf}, bytes);
}

void softwareInterrupt(World& w) {
    const unsigned gateLevel = w.dice.twists() ? w.dice.below(4) : 3;
    const u64 form = w.dice.below(6);
    if (form < 3) {
        w.setHandler(std::array{1, 3, 4}[form], gateLevel);
        return w.emit({std::array{0xf1U, 0xccU, 0xceU}[form]});
    }
    const u8 vector = w.dice.pick({2, 3, 8, 13, 14, kExternalVector, 0x21, 0x7f});
    w.setHandler(vector, gateLevel);
    w.emit({0xcd, vector}, w.dice.maybe(w.anyOperandBytes(), 8));
}

void exception(World& w) {
    using enum Exception;
    const auto handle = [&](Exception raised) { w.setHandler(static_cast<u8>(raised), w.dice.below(4)); };
    switch (w.dice.below(6)) {
        case 0:
            handle(DivideError);
            w.setRegister(Rcx, 0);
            return w.emit({0xf7}, 0, 6, World::inRegister(Rcx));
        case 1: handle(InvalidOpcode); return w.emit({0x0f, 0x0b});
        case 2:
            handle(DeviceNotAvailable);
            w.r.cr0 |= cr0::kTs | cr0::kMp;
            return w.emit({0x9b});
        case 3:
            if (w.pages()) {
                handle(PageFault);
                const bool isWide = (w.r.cr4 & cr4::kPae) != 0;
                for (const u64 frame : {page::kData, page::kSecondData}) {
                    w.put(page::kTable + (frame >> 12) * (isWide ? 8 : 4), 0, 1);
                }
                return w.emit({w.dice.pick({0x89, 0x8b})}, 0, Rax, w.memory(w.codeBytes()));
            }
            [[fallthrough]];
        case 4:
            if (!w.r.is64Bit()) {
                handle(BoundRange);
                return w.emit({0x62}, 0, Rax, w.memory(2 * w.codeBytes()));
            }
            [[fallthrough]];
        default:  // It has 16 bytes.
            handle(GeneralProtection);
            w.emit({0x3e, 0x3e, 0x3e, 0x3e, 0x3e, 0x3e, 0x3e, 0x3e, 0x3e, 0x3e, 0x3e, 0x3e, 0x3e, 0x3e, 0x3e,
                    0x90});
    }
}

void externalEvent(World& w) {
    w.signal = w.dice.oneIn(4) ? Signal::Nmi : Signal::Interrupt;
    w.setHandler(w.signal == Signal::Nmi ? static_cast<u8>(Exception::Nmi) : kExternalVector,
                 w.dice.below(4));
    w.r.rflags &= ~w.dice.maybe(kIf);
    if (w.dice.oneIn(4)) {
        return interruptReturn(w);
    }
    w.fillStack({anyFlags(w)}, sizeof(u32));
    for (unsigned count = 0; count < 3; ++count) {
        w.emit({w.dice.pick({0xfb, 0xfb, 0xfb, 0xfa, 0x90, 0x90, 0xf4, 0x9d})});  // STI, CLI, NOP, HLT, POPF
    }
}

void taskSwitch(World& w) {
    if (w.r.isLongMode() || !w.usesDescriptors()) {
        const u16 selector = w.systemSegment(SystemType::Tss, page::kOtherTasks, 0x67);
        return emitFarBranch(w, w.dice.oneIn(2), w.codeBytes(), selector, 0);
    }
    const u64 form = w.dice.below(6);
    const u16 task = w.task(form == 0);
    if (form == 0) {
        w.r.rflags |= kNt;
        w.put(page::kTss + kTableOffset, task, sizeof(u16));
        return w.emit({0xcf}, w.anyOperandBytes());
    }
    if (form == 1) {
        w.setTaskHandler(kExternalVector, task, 3);
        return w.emit({0xcd, kExternalVector});
    }
    const u16 selector = form < 4 ? task : w.taskGate(task);
    emitFarBranch(w, form % 2 == 0, w.anyOperandBytes(), selector, 0);
}

void systemCall(World& w) {
    const unsigned bits = w.r.isLongMode() ? 64 : 32;
    StoredMsrs& msrs = w.r.msrs;
    msrs.sysenterCs = w.dice.twists() ? w.dice.below(4) : w.dice.someOf(UINT16_MAX);
    msrs.sysenterEsp = w.alias(w.stackTop(0), bits);
    msrs.sysenterEip = w.alias(w.landing(0), bits);
    msrs.star = w.dice.next() << 32 | w.landing(0);
    msrs.lstar = w.alias(w.landing(0), bits);
    msrs.cstar = w.alias(w.landing(0), bits);
    msrs.fmask = w.dice.someOf(UINT32_MAX);
    const u64 opcode =
        w.r.is64Bit() || w.dice.oneIn(4) ? w.dice.pick({0x05, 0x07, 0x34, 0x35}) : w.dice.pick({0x34, 0x35});
    const bool isWide = w.r.is64Bit() && w.dice.oneIn(2);
    const auto user = [&](u64 physical) {
        return w.alias(physical, isWide ? 64 : 32) ^ (w.dice.twists() ? u64{1} << w.dice.pick({47, 63}) : 0);
    };
    w.setRegister(Rcx, user(opcode == 0x07 ? w.landing(3) : w.stackTop(3)));
    w.setRegister(Rdx, user(w.landing(3)));
    w.setRegister(11, anyFlags(w));
    w.emit({0x0f, opcode}, isWide ? sizeof(u64) : 0);
}

}  // namespace glassbox::x86::system_fuzz
