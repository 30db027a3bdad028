#include "cpu/x86/svm/intercepts.h"

#include "cpu/x86/system/helper.h"
#include "cpu/x86/system/physical.h"

namespace glassbox::x86::svm {
namespace {

using enum ExitCode;

// What must hold for the intercept to count. Otherwise the instruction faults, which comes first.
enum class Needs : u8 {
    Nothing,
    Kernel,
    KernelAndDescriptors,
    Umip,
    UmipAndDescriptors,
    Timestamp,
    Counters,
    Overflow,
    Xsave
};

struct Intercept {
    ZydisMnemonic mnemonic;
    ExitCode code;
    Needs needs = Needs::Nothing;
};

constexpr ExitCode exitFor(x86::Exception exception) {
    return ExitCode::Exception + static_cast<unsigned>(exception);
}

// Table 15-7.
constexpr std::array kIntercepts{
    Intercept{ZYDIS_MNEMONIC_SMSW, ControlRead, Needs::Umip},
    Intercept{ZYDIS_MNEMONIC_LMSW, ControlWrite, Needs::Kernel},
    Intercept{ZYDIS_MNEMONIC_CLTS, ControlWrite, Needs::Kernel},
    Intercept{ZYDIS_MNEMONIC_INT3, exitFor(x86::Exception::Breakpoint)},
    Intercept{ZYDIS_MNEMONIC_INTO, exitFor(x86::Exception::Overflow), Needs::Overflow},
    Intercept{ZYDIS_MNEMONIC_SIDT, IdtrRead, Needs::Umip},
    Intercept{ZYDIS_MNEMONIC_SGDT, GdtrRead, Needs::Umip},
    Intercept{ZYDIS_MNEMONIC_SLDT, LdtrRead, Needs::UmipAndDescriptors},
    Intercept{ZYDIS_MNEMONIC_STR, TrRead, Needs::UmipAndDescriptors},
    Intercept{ZYDIS_MNEMONIC_LIDT, IdtrWrite, Needs::Kernel},
    Intercept{ZYDIS_MNEMONIC_LGDT, GdtrWrite, Needs::Kernel},
    Intercept{ZYDIS_MNEMONIC_LLDT, LdtrWrite, Needs::KernelAndDescriptors},
    Intercept{ZYDIS_MNEMONIC_LTR, TrWrite, Needs::KernelAndDescriptors},
    Intercept{ZYDIS_MNEMONIC_RDTSC, Rdtsc, Needs::Timestamp},
    Intercept{ZYDIS_MNEMONIC_RDTSCP, Rdtscp, Needs::Timestamp},
    Intercept{ZYDIS_MNEMONIC_RDPMC, Rdpmc, Needs::Counters},
    Intercept{ZYDIS_MNEMONIC_PUSHF, Pushf},
    Intercept{ZYDIS_MNEMONIC_PUSHFD, Pushf},
    Intercept{ZYDIS_MNEMONIC_PUSHFQ, Pushf},
    Intercept{ZYDIS_MNEMONIC_POPF, Popf},
    Intercept{ZYDIS_MNEMONIC_POPFD, Popf},
    Intercept{ZYDIS_MNEMONIC_POPFQ, Popf},
    Intercept{ZYDIS_MNEMONIC_CPUID, Cpuid},
    Intercept{ZYDIS_MNEMONIC_RSM, Rsm},
    Intercept{ZYDIS_MNEMONIC_IRET, Iret},
    Intercept{ZYDIS_MNEMONIC_IRETD, Iret},
    Intercept{ZYDIS_MNEMONIC_IRETQ, Iret},
    Intercept{ZYDIS_MNEMONIC_INT, SoftwareInterrupt},
    Intercept{ZYDIS_MNEMONIC_INT1, Icebp},
    Intercept{ZYDIS_MNEMONIC_INVD, Invd, Needs::Kernel},
    Intercept{ZYDIS_MNEMONIC_WBINVD, Wbinvd, Needs::Kernel},
    Intercept{ZYDIS_MNEMONIC_PAUSE, Pause},
    Intercept{ZYDIS_MNEMONIC_HLT, Hlt, Needs::Kernel},
    Intercept{ZYDIS_MNEMONIC_INVLPG, Invlpg, Needs::Kernel},
    Intercept{ZYDIS_MNEMONIC_INVPCID, Invpcid, Needs::Kernel},
    Intercept{ZYDIS_MNEMONIC_MONITOR, Monitor, Needs::Kernel},
    Intercept{ZYDIS_MNEMONIC_MWAIT, Mwait, Needs::Kernel},
    Intercept{ZYDIS_MNEMONIC_XSETBV, Xsetbv, Needs::Xsave},
};

Value holds(Translator& t, Needs needs) {
    const bool isKernel = t.mode().cpl == 0, hasDescriptors = t.mode().usesDescriptors();
    const auto hasCr4 = [&](u64 bit) { return t.isNonzero(t.bitAnd(t.get(slot::Cr4), bit)); };
    const auto unlessKeptBy = [&](u64 bit) { return isKernel ? t.boolean(true) : t.bitNot(hasCr4(bit)); };
    switch (needs) {
        case Needs::Nothing: return t.boolean(true);
        case Needs::Kernel: return t.boolean(isKernel);
        case Needs::KernelAndDescriptors: return t.boolean(isKernel && hasDescriptors);
        case Needs::Umip: return unlessKeptBy(cr4::kUmip);
        case Needs::UmipAndDescriptors: return hasDescriptors ? unlessKeptBy(cr4::kUmip) : t.boolean(false);
        case Needs::Timestamp: return unlessKeptBy(cr4::kTsd);
        case Needs::Counters: return isKernel ? t.boolean(true) : hasCr4(cr4::kPce);
        case Needs::Overflow: return t.get(slot::Of);
        default: return isKernel ? hasCr4(cr4::kOsXsave) : t.boolean(false);
    }
}

void exitIf(Translator& t, ExitCode code, Needs needs) {
    const auto number = static_cast<unsigned>(code);
    const Value isAsked = t.bit(t.get(slot::Intercepts0 + number / 64), number % 64);
    t.trapIf(t.bitAnd(isAsked, holds(t, needs)), trapCode(code, t.length()));
}

[[noreturn]] void throwExit(const Exit& exit, const emu::Reason& reason = {}) {
    throw Fault{.exception = x86::Exception::VmExit, .reason = reason, .exit = exit};
}

// Whether any of so many bits of a permission map is set.
bool isMarked(const X86Cpu& cpu, u64 map, u64 firstBit, unsigned count) {
    u16 bits = 0;
    readPhysical(cpu, map + firstBit / 8, bytesOf(bits));
    return bitField(bits, firstBit % 8, count) != 0;
}

void checkPort(X86Cpu& cpu, u16 port, u16 form, u8 length) {
    const State& svm = cpu.state().svm;
    if (svm.isIntercepted(Port) && isMarked(cpu, svm.portMap, port, bitField(form, 4, 3))) {
        throwExit({Port, u64{port} << 16 | form, cpu.ip() + length, length});
    }
}

// The map has two bits for each MSR of three ranges. Any other MSR is intercepted.
void checkMsr(X86Cpu& cpu, u32 index, bool isWrite, u8 length) {
    constexpr u32 kRangeSize = 0x2000;
    constexpr std::array<u32, 3> kRanges{0, 0xc000'0000, 0xc001'0000};
    const State& svm = cpu.state().svm;
    const auto* range = std::ranges::find(kRanges, index & -kRangeSize);
    const u64 place = (range - kRanges.begin()) * kRangeSize + index % kRangeSize,
              direction = isWrite ? 1 : 0;
    if (svm.isIntercepted(Msr) &&
        (range == kRanges.end() || isMarked(cpu, svm.msrMap, 2 * place + direction, 1))) {
        throwExit({Msr, direction, 0, length}, {"the MSR permission map intercepts the {3} MSR {0:#x}",
                                                {index},
                                                isWrite ? "write to" : "read of"});
    }
}

void checkCr0(X86Cpu& cpu, u64 value, u8 length) {
    const u64 changes = value ^ cpu.state().cr0;
    if ((changes & ~(cr0::kTs | cr0::kMp)) != 0) {
        exitIfIntercepted(cpu, SelectiveCr0Write, length);
    }
}

constexpr ir::Helper kCheckPort{"intercept_port", asHelper<checkPort>, {}, {}};
constexpr ir::Helper kCheckMsr{"intercept_msr", asHelper<checkMsr>, {}, {}};
constexpr ir::Helper kCheckCr0{"intercept_cr0", asHelper<checkCr0>, {}, {}};

void checkSpecialMove(Translator& t) {
    for (const unsigned index : {0, 1}) {
        if (t.registerClass(index) == ZYDIS_REGCLASS_CONTROL) {
            exitIf(t, (index == 0 ? ControlWrite : ControlRead) + t.registerNumber(index), Needs::Kernel);
        } else if (t.registerClass(index) == ZYDIS_REGCLASS_DEBUG) {
            exitIf(t, (index == 0 ? DebugWrite : DebugRead) + t.registerNumber(index), Needs::Nothing);
        }
    }
}

}  // namespace

void checkIntercepts(Translator& t) {
    const ZydisMnemonic mnemonic = t.info().mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_MOV) {
        checkSpecialMove(t);
    } else if (const auto* found = std::ranges::find(kIntercepts, mnemonic, &Intercept::mnemonic);
               found != kIntercepts.end()) {
        exitIf(t, found->code, found->needs);
    }
    if (t.mode().cpl != 0) {
        return;
    }
    if (mnemonic == ZYDIS_MNEMONIC_RDMSR || mnemonic == ZYDIS_MNEMONIC_WRMSR) {
        t.invoke(kCheckMsr, t.gpr(Rcx), t.boolean(mnemonic == ZYDIS_MNEMONIC_WRMSR), t.number(t.length()));
    } else if (mnemonic == ZYDIS_MNEMONIC_LMSW) {
        exitIf(t, SelectiveCr0Write, Needs::Nothing);  // On hardware, whatever it would change.
    } else if (mnemonic == ZYDIS_MNEMONIC_MOV && t.isRegister(0) &&
               t.operand(0).reg.value == ZYDIS_REGISTER_CR0) {
        t.invoke(kCheckCr0, t.read(1), t.number(t.length()));
    }
}

// Figure 15-2.
void checkPortIntercept(Translator& t, Value port, Type size) {
    constexpr unsigned kString = 1 << 2, kRepeats = 1 << 3;
    const bool isString = t.info().meta.category == ZYDIS_CATEGORY_IOSTRINGOP;
    const bool isInput = !bitSet(t.info().opcode, 1);
    const unsigned segment = isInput ? Es : t.dataSegment();
    const unsigned form = (isInput ? 1 : 0) | size.bytes() << 4 | t.addressSize().bytes() << 6 |
                          (isString ? kString | (repeats(t.info()) ? kRepeats : 0) | segment << 10 : 0);
    t.invoke(kCheckPort, port, t.number(form), t.number(t.length()));
}

void exitIfIntercepted(const X86Cpu& cpu, ExitCode code, unsigned length) {
    if (cpu.state().svm.isIntercepted(code)) {
        throwExit({.code = code, .length = static_cast<u8>(length)});
    }
}

}  // namespace glassbox::x86::svm
