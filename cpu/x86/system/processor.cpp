// Identification, MSRs and counters.

#include "cpu/x86/integer/status.h"
#include "cpu/x86/system/cpuid.h"
#include "cpu/x86/system/helper.h"
#include "cpu/x86/system/msr.h"
#include "cpu/x86/tables.h"

namespace glassbox::x86 {
namespace {

X86Cpu& ownerOf(ir::Context& context) { return static_cast<X86Cpu&>(emu::Cpu::ownerOf(context)); }

// Returns EDX:EAX.
u64 identifyInRegisters(ir::Context& context, u64 leaf, u64 subleaf, u64) {
    X86Cpu& cpu = ownerOf(context);
    const CpuidResult result = cpuid(cpu, leaf, subleaf);
    cpu.state().gpr[Rbx] = result.ebx;
    cpu.state().gpr[Rcx] = result.ecx;
    return u64{result.edx} << 32 | result.eax;
}

u64 readTscAux(ir::Context& context, u64, u64, u64) { return ownerOf(context).state().msrs.tscAux; }

u64 drawRandomNumber(X86Cpu& cpu) { return cpu.nextRandomNumber(); }

constexpr ir::Helper kIdentify{
    "cpuid", identifyInRegisters, {slot::Cr4}, {slot::Gpr0 + Rbx, slot::Gpr0 + Rcx}, false, true, true};
constexpr ir::Helper kReadMsr{"read_msr", asHelper<readMsr>};
constexpr ir::Helper kWriteMsr{"write_msr", asHelper<writeMsr>};
constexpr ir::Helper kReadTscAux{"read_tsc_aux", readTscAux, {}, {}, false, true, true};
constexpr ir::Helper kDrawRandomNumber{"draw_random_number", asHelper<drawRandomNumber>, {}, {}, false};

// Gives the time before it.
Value spin(Translator& t) { return t.delay(emu::kSpinSteps); }

void identify(Translator& t) { t.setEdxEax(t.invoke(kIdentify, t.gpr(Rax, I32), t.gpr(Rcx, I32))); }

void fromMsr(Translator& t) {
    if (t.requireFeature(Feature::Msr) && t.requireKernel()) {
        spin(t);  // A loop may be polling a timer through it.
        t.setEdxEax(t.invoke(kReadMsr, t.gpr(Rcx)));
    }
}

void toMsr(Translator& t) {
    if (t.requireFeature(Feature::Msr) && t.requireKernel()) {
        const Value value = t.edxEax();
        t.invoke(kWriteMsr, t.gpr(Rcx), value);
        t.flow().leave();
    }
}

template <bool kWithAux>
void fromTimestamp(Translator& t) {
    if (t.requireFeature(Feature::Tsc)) {
        if (t.mode().cpl != 0) {
            t.raiseIf(t.isNonzero(t.bitAnd(t.get(slot::Cr4), cr4::kTsd)), Exception::GeneralProtection,
                      Cause::TimestampDisabled);
        }
        // At the usual pace, that is the time after the spin.
        const Value time = t.add(spin(t), emu::kSpinSteps);
        if (kWithAux) {
            t.setGpr(Rcx, t.invoke(kReadTscAux));
        }
        t.setEdxEax(t.add(time, t.get(slot::TscOffset)));
    }
}

// No model has a performance counter.
void fromPerformanceCounter(Translator& t) { t.raise(Exception::GeneralProtection, Cause::NoFeature); }

void randomNumber(Translator& t) {
    t.write(0, t.trunc(t.sizeOf(0), t.invoke(kDrawRandomNumber)));
    Flags flags = clearFlags(t);
    flags.cf = t.boolean(true);
    t.setFlags(flags);
}

void readProcessorId(Translator& t) { t.write(0, t.trunc(t.sizeOf(0), t.invoke(kReadTscAux))); }

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_CPUID, identify},
    Row{ZYDIS_MNEMONIC_RDMSR, fromMsr},
    Row{ZYDIS_MNEMONIC_WRMSR, toMsr},
    Row{ZYDIS_MNEMONIC_RDTSC, fromTimestamp<false>},
    Row{ZYDIS_MNEMONIC_RDTSCP, fromTimestamp<true>},
    Row{ZYDIS_MNEMONIC_RDPMC, fromPerformanceCounter},
    Row{ZYDIS_MNEMONIC_RDRAND, randomNumber},
    Row{ZYDIS_MNEMONIC_RDSEED, randomNumber},
    Row{ZYDIS_MNEMONIC_RDPID, readProcessorId},
};

}  // namespace

Rows processorRows() { return kRows; }

}  // namespace glassbox::x86
