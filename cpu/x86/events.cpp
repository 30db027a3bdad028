// Intel SDM vol. 3, chapter 6: which event X86Cpu takes, and what happens when delivering it faults.

#include <utility>

#include "cpu/x86/system/debug.h"
#include "cpu/x86/system/interrupt.h"
#include "cpu/x86/x86_cpu.h"

namespace glassbox::x86 {
namespace {

using enum Exception;
using Activity = EventState::Activity;

bool namesSelector(Exception exception) { return exception >= InvalidTss && exception <= GeneralProtection; }

bool isContributory(Exception exception) { return exception == DivideError || namesSelector(exception); }

bool hasErrorCode(Exception exception) {
    return namesSelector(exception) || exception == DoubleFault || exception == PageFault ||
           exception == AlignmentCheck;
}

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

void X86Cpu::trap(u64 code, u64 detail) {
    if (code == kWrappedJump) {
        pendingJump_ = detail;
    } else {
        pendingFault_ = {static_cast<Exception>(code)};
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
            .errorCode = hasErrorCode(fault.exception) ? std::optional{fault.errorCode} : std::nullopt};
}

void X86Cpu::deliverException() {
    if (pendingJump_) {
        return setPc(std::exchange(pendingJump_, std::nullopt).value_or(0));
    }
    events_.debugTraps = 0;
    deliver(eventOf(pendingFault_));
}

void X86Cpu::deliver(Event event) {
    // Two benign exceptions can raise each other for ever. Hardware hangs; we shut down.
    constexpr unsigned kMostAttempts = 8;
    constexpr u32 kExternalBit = 1;
    const Fault origin{static_cast<Exception>(event.vector), event.errorCode.value_or(0), state_.cr2, pc()};
    events_.activity = Activity::Running;
    for (unsigned attempt = 0; attempt < kMostAttempts; ++attempt) {
        try {
            context().memory->refresh();
            return setPc(enterHandler(*this, event));
        } catch (Fault& fault) {
            fault.errorCode |= namesSelector(fault.exception) ? kExternalBit : 0;
            const auto first = static_cast<Exception>(event.vector);
            const bool isDouble = event.source == Event::Source::Fault && escalates(first, fault.exception);
            event = eventOf(fault);
            if (isDouble && first == DoubleFault) {
                break;
            }
            event = isDouble ? eventOf({DoubleFault}) : event;
        }
    }
    fatalFault_ = origin;
    events_.activity = Activity::ShutDown;
    if (tripleFault_) {
        tripleFault_();
    }
}

// In the order of table 6-2.
std::optional<Event> X86Cpu::nextEvent() {
    const auto between = [&](u8 vector) { return Event{vector, Event::Source::Between, ip(), flags()}; };
    const auto debugException = [&](u64 causes) {
        reportDebugException(state_, causes);
        return between(static_cast<u8>(Debug));
    };
    if (events_.debugTraps != 0) {
        return debugException(std::exchange(events_.debugTraps, 0));
    }
    if (isNmiDue()) {
        events_.nmiPending = false;
        events_.nmiBlocked = true;
        return between(static_cast<u8>(Nmi));
    }
    if (isIntrDue()) {
        if (pc() == state_.stiShadow && events_.activity == Activity::Running) {
            state_.stiShadow = ~u64{0};
            events_.stiShadowAt = steps();
        }
        if (events_.stiShadowAt != steps()) {
            return between(apic_->acknowledgeInterrupt());
        }
    }
    if ((state_.dr7 & dr7::kEnables) != 0 && events_.resumeFlagAt != steps()) {
        if (const u64 hits = breakpointsHit(state_, Watch::Execute, pc(), 1); hits != 0) {
            return debugException(hits);
        }
    }
    return std::nullopt;
}

// It may be asked any number of times at one step, and then gives the same answer.
bool X86Cpu::takeInterrupt() {
    const u64 now = steps();
    if (std::exchange(events_.singleStepAt, EventState::kNever) == now) {
        events_.debugTraps |= dr6::kBs;
    }
    const bool isInStackShadow = events_.stackShadowAt == now;
    if (const std::optional<Event> event = isInStackShadow ? std::nullopt : nextEvent()) {
        deliver(*event);
        events_.resumeFlagAt += events_.resumeFlagAt == now ? 1 : 0;  // From a new task. Delivery is a step.
        return true;
    }
    const bool singleSteps = (state_.systemFlags & rflags::kTf) != 0;
    if (singleSteps) {
        events_.singleStepAt = now + 1;
    }
    if (singleSteps || isInStackShadow || events_.stiShadowAt == now || (state_.dr7 & dr7::kEnables) != 0) {
        limitToOneStep();
    }
    return false;
}

bool X86Cpu::isIdle() const {
    if (events_.activity != Activity::Halted) {
        return events_.activity == Activity::ShutDown;
    }
    return !isIntrDue() && !isNmiDue() && events_.singleStepAt != steps() && events_.debugTraps == 0;
}

}  // namespace glassbox::x86
