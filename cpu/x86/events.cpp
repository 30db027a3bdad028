// Intel SDM vol. 3, chapter 6: which event X86Cpu takes, and what happens when delivering it faults.

#include <algorithm>
#include <utility>

#include "cpu/x86/inspect/trap_reasons.h"
#include "cpu/x86/system/debug.h"
#include "cpu/x86/system/interrupt.h"
#include "cpu/x86/x86_cpu.h"

namespace glassbox::x86 {
namespace {

using enum Exception;
using Activity = EventState::Activity;

bool isContributory(Exception exception) { return exception == DivideError || namesSelector(exception); }

// Table 6-5.
bool escalates(Exception first, Exception second) {
    if (first == PageFault || first == DoubleFault) {
        return second == PageFault || isContributory(second);
    }
    return isContributory(first) && isContributory(second);
}

}  // namespace

void X86Cpu::abandon(const Fault& fault) {
    pendingFault_ = fault;
    context().faulted = true;
}

void X86Cpu::trap(u64 code, u64 /*detail*/) {
    if (code == kX87Freeze) {
        pendingFreeze_ = true;
    } else {
        pendingFault_ = faultOfTrap(code, state_);
    }
}

// A fault's image of the flags has RF set, so that a return to the instruction passes its breakpoint.
Event X86Cpu::eventOf(const Fault& fault) {
    setPc(fault.pc.value_or(pc()));
    if (fault.exception == PageFault) {
        state_.cr2 = fault.address;
    }
    return {.vector = static_cast<u8>(fault.exception),
            .source = Event::Source::Fault,
            .returnIp = ip(),
            .flags = state_.flags() | (fault.exception == DoubleFault ? 0 : rflags::kRf),
            .errorCode = hasErrorCode(fault.exception) ? std::optional{fault.errorCode} : std::nullopt,
            .reason = fault.reason};
}

void X86Cpu::deliverException() {
    if (std::exchange(pendingFreeze_, false)) {
        if (!state_.svm.isIntercepted(svm::ExitCode::X87Freeze)) {
            return freeze();
        }
        pendingFault_ = {.exception = VmExit, .exit = {svm::ExitCode::X87Freeze}};
    }
    if (const u64 hits = std::exchange(pendingBreakpoints_, 0); hits != 0) {
        return deliver(debugException(hits));
    }
    events_.debugTraps = 0;
    if (!state_.svm.isGuest || !exitsForInstruction(pendingFault_)) {
        deliver(eventOf(pendingFault_));
    }
}

// Intel SDM vol. 1, 8.7.2. The instruction has not begun, so it has no single-step trap and leaves RF alone.
void X86Cpu::freeze() {
    events_.activity = Activity::Frozen;
    events_.singleStepAt = EventState::kNever;
    if (events_.resumeFlagAt == steps() - 1) {
        events_.resumeFlagAt = steps();
    }
    signalsX87Error_ = true;
    x87Error_.set(true);
}

// Each instruction that may clear or mask a pending error leaves, so FERR# falls before the next step.
void X86Cpu::reviewX87Error() {
    if (events_.activity == Activity::Frozen && state_.ignoresX87Errors) {
        events_.activity = Activity::Running;
    }
    if (!state_.simd.hasPendingX87Error()) {
        signalsX87Error_ = false;
        x87Error_.set(false);
    }
}

emu::CodeLocation X86Cpu::location() const {
    const Segment& code = state_.segments[Cs];
    return {pc(), state_.is64Bit() ? 0 : code.base, std::bit_cast<u64>(state_.mode()), code.selector};
}

u64 X86Cpu::stackAddress() const {
    const Segment& stack = state_.segments[Ss];
    const u64 pointer = state_.gpr[Rsp];
    return state_.is64Bit() ? pointer
                            : stack.base + (pointer & lowMask(stack.has(attribute::kBig) ? 32 : 16));
}

void X86Cpu::noteDelivery(emu::ExceptionRecord& record, u64 handler) {
    record.wasDelivered = true;
    record.handler = handler;
    record.handlerStack = stackAddress();
    exceptions().note(record, steps());
}

emu::ExceptionRecord X86Cpu::recordOf(emu::ExceptionRecord::Kind kind, u32 code) {
    emu::InterruptedRegisters& saved = exceptions().nextRegisters();
    std::ranges::copy(state_.gpr, saved.byDwarfNumber.begin());
    saved.stackAddress = stackAddress();
    saved.wordBytes = state_.segments[Cs].has(attribute::kBig) ? 4 : 2;
    if (state_.is64Bit()) {
        saved.wordBytes = sizeof(u64);
        std::ranges::transform(kDwarfOrder64, saved.byDwarfNumber.begin(),
                               [this](unsigned id) { return state_.gpr[id]; });
    }
    return {
        .kind = kind, .code = code, .from = location(), .wasMasked = (state_.systemFlags & rflags::kIf) == 0};
}

emu::ExceptionRecord X86Cpu::recordOf(const Event& event) {
    using Kind = emu::ExceptionRecord::Kind;
    const bool isFault = event.source == Event::Source::Fault || *event.reason.format != '\0';
    emu::ExceptionRecord record = recordOf(isFault ? Kind::Fault : Kind::Interrupt, event.vector);
    record.detail = event.errorCode.value_or(0);
    record.address = state_.cr2;
    record.reason = event.reason;
    record.wasDelivered = false;
    if (isFault) {
        saveInstruction(record, bus_);
    }
    return record;
}

void X86Cpu::deliver(Event event) {
    // Two benign exceptions can raise each other for ever. Hardware hangs; we shut down.
    constexpr unsigned kMostAttempts = 8;
    const Fault origin{static_cast<Exception>(event.vector), event.reason, event.errorCode.value_or(0),
                       state_.cr2, pc()};
    const auto exits = [&](const Fault& fault, svm::EventInfo interrupted) {
        return state_.svm.isGuest && exitsFor(fault, interrupted, (event.flags & rflags::kRf) != 0, false);
    };
    events_.activity = Activity::Running;
    state_.isRepeating = false;
    if (event.source == Event::Source::Between && exits(origin, {})) {
        return;
    }
    for (unsigned attempt = 0; attempt < kMostAttempts; ++attempt) {
        emu::ExceptionRecord record = recordOf(event);
        try {
            context().memory->refresh();
            setPc(enterHandler(*this, event));
            return noteDelivery(record, pc());
        } catch (Fault& fault) {
            exceptions().note(record, steps());
            markExternal(model_, fault);
            if (exits(fault, event.info())) {
                return;
            }
            const auto first = static_cast<Exception>(event.vector);
            const bool isDouble = event.source == Event::Source::Fault && escalates(first, fault.exception);
            event = eventOf(fault);
            if (isDouble) {
                exceptions().note(recordOf(event), steps());
                if (first == DoubleFault) {
                    break;
                }
                const Fault doubled{DoubleFault, {"a second fault came while the first was being delivered"}};
                if (exits(doubled, {})) {
                    return;
                }
                event = eventOf(doubled);
            }
        }
    }
    shutDown(origin);
}

void X86Cpu::shutDown(const Fault& origin) {
    if (exitsBetween(svm::ExitCode::Shutdown)) {
        return;
    }
    fatalFault_ = origin;
    events_.activity = Activity::ShutDown;
    if (tripleFault_) {
        tripleFault_();
    }
}

// AMD does not set RF between the iterations of a REP instruction.
Event X86Cpu::eventBetween(u8 vector, Event::Source source) const {
    const bool clearsResumeFlag = state_.isRepeating && model_.followsAmdStrictly();
    return {vector, source, ip(), clearsResumeFlag ? state_.flags() : flags()};
}

// It takes the traps that are due along.
Event X86Cpu::debugException(u64 causes) {
    reportDebugException(*this, causes | std::exchange(events_.debugTraps, 0));
    Event event = eventBetween(static_cast<u8>(Debug), Event::Source::Between);
    event.reason = {"a debug condition was met, with DR6 {:#x}", {state_.dr6}};
    return event;
}

std::optional<Event> X86Cpu::instructionBreakpoint() {
    if ((state_.dr7 & dr7::kEnables) == 0 || hasResumeFlag()) {
        return std::nullopt;
    }
    const u64 hits = breakpointsHit(state_, Watch::Execute, pc(), 1);
    return hits != 0 ? std::optional{debugException(hits)} : std::nullopt;
}

// takeInterrupt() has seen to an instruction that has RF or a shadow, since it comes right before any such.
void X86Cpu::noteInstructionBreakpoint(u64 step) {
    const bool isPassed = events_.resumeFlagAt == step || state_.isRepeating || events_.stackShadowAt == step;
    pendingBreakpoints_ = isPassed ? 0 : breakpointsHit(state_, Watch::Execute, jumpDestination(pc()), 1);
}

void X86Cpu::heedInstructionBreakpoint() {
    noteInstructionBreakpoint(steps() - 1);
    context().faulted = pendingBreakpoints_ != 0;
}

bool X86Cpu::isInStiShadow() {
    if (pc() == state_.stiShadow && events_.activity == Activity::Running) {
        state_.stiShadow = ~u64{0};
        events_.stiShadowAt = steps();
    }
    return events_.stiShadowAt == steps();
}

// In the order of table 6-2.
std::optional<Event> X86Cpu::nextEvent(bool isInStackShadow) {
    if (isInStackShadow) {
        return model_.followsAmd() ? instructionBreakpoint() : std::nullopt;
    }
    if (events_.debugTraps != 0) {
        return debugException(0);
    }
    // The manual lets STI hold off an NMI too. Real CPUs do, and so nothing comes between STI and HLT.
    if (isNmiDue() && (model_.hasErrata || !isInStiShadow())) {
        events_.nmiPending = false;
        events_.nmiBlocked = true;
        return eventBetween(static_cast<u8>(Nmi), Event::Source::Nmi);
    }
    if (isIntrDue() && !isInStiShadow()) {
        return eventBetween(apic_->acknowledgeInterrupt(), Event::Source::Interrupt);
    }
    return instructionBreakpoint();
}

// It may be asked any number of times at one step, and then gives the same answer.
bool X86Cpu::takeInterrupt() {
    if (isSignalled()) [[unlikely]] {
        takeSignal();
        return true;
    }
    if (signalsX87Error_) [[unlikely]] {
        reviewX87Error();
    }
    const u64 now = steps();
    // 6.8.3: MOV SS puts off its data breakpoints, but has no single-step trap at all.
    const bool isInStackShadow = events_.stackShadowAt == now;
    if (std::exchange(events_.singleStepAt, EventState::kNever) == now && !isInStackShadow) {
        events_.debugTraps |= dr6::kBs;
    }
    bool hasTaken = (state_.svm.isGuest || events_.smiPending) && takeSystemEvent(isInStackShadow);
    if (const std::optional<Event> event = hasTaken ? std::nullopt : nextEvent(isInStackShadow)) {
        deliver(*event);
        hasTaken = true;
    }
    if (hasTaken) {
        events_.resumeFlagAt += events_.resumeFlagAt == now ? 1 : 0;  // From a new task. Delivery is a step.
        return true;
    }
    if (events_.isNapping()) [[unlikely]] {
        events_.activity = Activity::Running;
    }
    const bool singleSteps = (state_.systemFlags & rflags::kTf) != 0;
    if (singleSteps) {
        events_.singleStepAt = now + 1;
    }
    if (singleSteps || isInStackShadow || events_.stiShadowAt == now) {
        limitToOneStep();
    }
    return false;
}

bool X86Cpu::isIdle() const {
    if (events_.activity == Activity::Running || isSignalled()) {
        return false;
    }
    if (events_.activity == Activity::Frozen) {
        return !isInterruptDue() && !state_.ignoresX87Errors;
    }
    if (events_.activity == Activity::AlertlyNapping && state_.raisedLines != 0) {
        return false;
    }
    return (events_.activity != Activity::Halted && !events_.isNapping()) ||
           (!isInterruptDue() && events_.singleStepAt != steps() && events_.debugTraps == 0);
}

}  // namespace glassbox::x86
