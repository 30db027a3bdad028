// PAUSE, HLT, MONITOR and MWAIT.

#include "cpu/x86/svm/intercepts.h"
#include "cpu/x86/system/helper.h"
#include "cpu/x86/tables.h"
#include "cpu/x86/translator.h"

namespace glassbox::x86 {
namespace {

void stop(X86Cpu& cpu) { cpu.events().activity = EventState::Activity::Halted; }

void arm(X86Cpu& cpu) { cpu.events().isMonitoring = true; }

void await(X86Cpu& cpu, u32 extensions, unsigned length) {
    require(extensions <= 1, {"ECX names extensions that MWAIT lacks: {:#x}", {extensions}});
    if (cpu.events().isMonitoring) {
        svm::exitIfIntercepted(cpu, svm::ExitCode::ArmedMwait, length);
        cpu.events().isMonitoring = false;
        cpu.nap(extensions != 0);
    }
}

constexpr ir::Helper kStop{"halt", asHelper<stop>, {}, {}, false};
constexpr ir::Helper kArm{"monitor", asHelper<arm>, {}, {}, false};
constexpr ir::Helper kAwait{"mwait", asHelper<await>, {}, {}};

void pause(Translator& t) {
    t.delay(emu::kSpinSteps);
    t.flow().yieldTurn();
}

void halt(Translator& t) {
    if (t.requireKernel()) {
        t.invoke(kStop);
        t.flow().leave();
    }
}

bool admitMonitor(Translator& t) {
    return t.require(t.mode().cpl == 0, Exception::InvalidOpcode, Cause::Privilege);
}

void monitor(Translator& t) {
    if (admitMonitor(t)) {
        t.raiseIf(t.isNonzero(t.gpr(Rcx, I32)), Exception::GeneralProtection);
        t.load(I8, {t.dataSegment(), t.gpr(Rax, t.addressSize())});
        t.invoke(kArm);
    }
}

void monitorWait(Translator& t) {
    if (admitMonitor(t)) {
        t.invoke(kAwait, t.gpr(Rcx, I32), t.number(t.length()));
        t.flow().leave();
    }
}

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_PAUSE, pause},
    Row{ZYDIS_MNEMONIC_HLT, halt},
    Row{ZYDIS_MNEMONIC_MONITOR, monitor},
    Row{ZYDIS_MNEMONIC_MWAIT, monitorWait},
};

}  // namespace

Rows waitRows() { return kRows; }

}  // namespace glassbox::x86
