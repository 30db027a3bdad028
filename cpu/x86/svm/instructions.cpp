// The instructions of SVM.

#include "cpu/x86/svm/intercepts.h"
#include "cpu/x86/svm/world_switch.h"
#include "cpu/x86/system/helper.h"
#include "cpu/x86/tables.h"
#include "ir/page.h"

namespace glassbox::x86 {
namespace {

using svm::ExitCode;

void requireEnabled(const State& state) {
    require((state.efer & efer::kSvme) != 0, {"EFER.SVME is clear"}, Exception::InvalidOpcode);
    require(state.usesDescriptors(), {"SVM needs protected mode"}, Exception::InvalidOpcode);
    requireKernel(state);
}

void admit(const X86Cpu& cpu, ExitCode code, u64 address, unsigned length) {
    requireEnabled(cpu.state());
    if (cpu.model().has(Feature::LateAddressCheck)) {
        svm::exitIfIntercepted(cpu, code, length);
    }
    require(address % ir::kPageSize == 0 && address >> cpu.model().physicalAddressBits() == 0,
            {"{:#x} is not the physical address of a page, as a VMCB's must be", {address}});
    svm::exitIfIntercepted(cpu, code, length);
}

u64 run(X86Cpu& cpu, u64 address, unsigned length) {
    admit(cpu, ExitCode::Vmrun, address, length);
    require(cpu.state().svm.hostSaveAddress != 0, {"the MSR VM_HSAVE_PA is 0"});
    return svm::enterGuest(cpu, address, length);
}

void load(X86Cpu& cpu, u64 address, unsigned length) {
    admit(cpu, ExitCode::Vmload, address, length);
    svm::loadFurtherState(cpu, address);
}

void save(X86Cpu& cpu, u64 address, unsigned length) {
    admit(cpu, ExitCode::Vmsave, address, length);
    svm::saveFurtherState(cpu, address);
}

template <bool kValue>
void setGif(X86Cpu& cpu, u64 /*address*/, unsigned length) {
    using svm::virtual_interrupt::kGif;
    svm::State& state = cpu.state().svm;
    admit(cpu, kValue ? ExitCode::Stgi : ExitCode::Clgi, 0, length);
    if (state.hasVirtualGif()) {
        state.setInterruptControl((state.interruptControl & ~kGif) | (kValue ? kGif : 0));
    } else {
        state.gif = kValue;
    }
}

// What a guest has cached is dropped at each switch, so only the running context is left to invalidate.
void invalidate(X86Cpu& cpu, u64 address, unsigned length) {
    admit(cpu, ExitCode::Invlpga, 0, length);
    cpu.noteInvalidation({.address = address, .tag = cpu.tlbContext().tag});
}

void callHypervisor(X86Cpu& cpu, u64 /*address*/, unsigned length) {
    svm::exitIfIntercepted(cpu, ExitCode::Vmmcall, length);
    throw Fault{Exception::InvalidOpcode, {"no hypervisor intercepts VMMCALL"}};
}

constexpr ir::Helper kRun{"vmrun", asHelper<run>}, kLoad{"vmload", asHelper<load>},
    kSave{"vmsave", asHelper<save>};
constexpr ir::Helper kSetGif{"stgi", asHelper<setGif<true>>}, kClearGif{"clgi", asHelper<setGif<false>>};
constexpr ir::Helper kInvalidate{"invlpga", asHelper<invalidate>};
constexpr ir::Helper kCallHypervisor{"vmmcall", asHelper<callHypervisor>};

Value invokeOnAddress(Translator& t, const ir::Helper& helper) {
    return t.invoke(helper, t.gpr(Rax, t.addressSize()), t.number(t.length()));
}

void runGuest(Translator& t) { t.flow().leave(invokeOnAddress(t, kRun)); }

template <const ir::Helper& kHelper>
void perform(Translator& t) {
    invokeOnAddress(t, kHelper);
    t.flow().leave();
}

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_VMRUN, runGuest},
    Row{ZYDIS_MNEMONIC_VMLOAD, perform<kLoad>},
    Row{ZYDIS_MNEMONIC_VMSAVE, perform<kSave>},
    Row{ZYDIS_MNEMONIC_STGI, perform<kSetGif>},
    Row{ZYDIS_MNEMONIC_CLGI, perform<kClearGif>},
    Row{ZYDIS_MNEMONIC_INVLPGA, perform<kInvalidate>},
    Row{ZYDIS_MNEMONIC_VMMCALL, perform<kCallHypervisor>},
};

}  // namespace

Rows svmRows() { return kRows; }

}  // namespace glassbox::x86
