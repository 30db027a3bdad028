// The events that X86Cpu takes only in a guest, the exits that come in the place of the others, and SMIs.

#include "cpu/x86/svm/world_switch.h"
#include "cpu/x86/system/smm.h"

namespace glassbox::x86 {

using svm::ExitCode;

// AMD APM vol. 2, 15.20.
Event X86Cpu::injectedEvent() {
    using Source = Event::Source;
    const svm::EventInfo info = std::exchange(state_.svm.injection, {});
    Event event{info.vector(), Source::Interrupt, ip(), flags()};
    const auto exception = static_cast<Exception>(info.vector());
    if (info.type() == svm::EventType::Nmi) {
        event.vector = static_cast<u8>(Exception::Nmi);
        event.source = Source::Nmi;
    } else if (info.type() == svm::EventType::Software ||
               (info.type() == svm::EventType::Exception &&
                (exception == Exception::Breakpoint || exception == Exception::Overflow))) {
        event.source = Source::Software;
        event.returnIp = state_.svm.injectionReturnIp;
    } else if (info.type() == svm::EventType::Exception) {
        event.source = Source::Fault;
        event.reason = {"the hypervisor injected it"};
    }
    event.errorCode = info.hasErrorCode() ? std::optional{info.errorCode()} : std::nullopt;
    return event;
}

// Returns whether it has taken one. An intercepted interrupt stays pending for the host.
bool X86Cpu::takeSystemEvent(bool isInStackShadow) {
    svm::State& svm = state_.svm;
    if (svm.isGuest && svm.injection.isValid()) {
        deliver(injectedEvent());
        return true;
    }
    if (isInStackShadow || events_.debugTraps != 0 || !isInterruptDue() || isInStiShadow()) {
        return false;
    }
    if (isSmiDue()) {
        if (!exitsBetween(ExitCode::Smi)) {
            enterSmm(*this);
        }
        return true;
    }
    if (isNmiDue() || isIntrDue()) {
        return exitsBetween(isNmiDue() ? ExitCode::Nmi : ExitCode::Intr);
    }
    if (!exitsBetween(ExitCode::VirtualInterrupt)) {
        svm.setInterruptControl(svm.interruptControl & ~svm::virtual_interrupt::kRequest);
        deliver(eventBetween(svm.virtualVector, Event::Source::Interrupt));
    }
    return true;
}

bool X86Cpu::exitsBetween(ExitCode code) {
    if (!state_.svm.isIntercepted(code)) {
        return false;
    }
    // An INIT can come before the event that was to be injected.
    svm::leaveGuest(*this, {.code = code, .interrupted = state_.svm.injection}, {},
                    {.hasResumeFlag = hasResumeFlag()});
    return true;
}

// 15.12. An intercepted page fault leaves CR2 alone.
bool X86Cpu::exitsFor(const Fault& fault, svm::EventInfo interrupted, bool resumes, bool isShadowed) {
    svm::Exit exit = fault.exit;
    if (fault.exception != Exception::VmExit) {
        exit.code = ExitCode::Exception + static_cast<unsigned>(fault.exception);
        if (!state_.svm.isIntercepted(exit.code)) {
            return false;
        }
        exit.info1 = hasErrorCode(fault.exception) ? fault.errorCode : 0;
        exit.info2 = fault.exception == Exception::PageFault ? fault.address : 0;
    }
    exit.interrupted = interrupted;
    setPc(fault.pc.value_or(pc()));
    svm::leaveGuest(*this, exit, fault.reason, {resumes, isShadowed});
    return true;
}

// The instruction has taken its step, but the guest is left as it was before.
bool X86Cpu::exitsForInstruction(const Fault& fault) {
    const u64 step = steps() - 1;
    return exitsFor(fault, fault.exit.interrupted, events_.resumeFlagAt == step || state_.isRepeating,
                    events_.stiShadowAt == step || events_.stackShadowAt == step || pc() == state_.stiShadow);
}

}  // namespace glassbox::x86
