// Intel SDM vol. 2, INT n: the way into a handler, in each mode.

#include "cpu/x86/system/interrupt.h"

#include "cpu/x86/system/debug.h"
#include "cpu/x86/system/far_transfer.h"
#include "cpu/x86/system/task.h"
#include "cpu/x86/tables.h"

namespace glassbox::x86 {
namespace {

using enum SystemType;
using namespace rflags;

void pushFrame(const State& state, Stack& stack, const Event& event, unsigned bytes) {
    stack.push(event.flags, bytes);
    stack.push(state.segments[Cs].selector, bytes);
    stack.push(event.returnIp, bytes);
}

// Returns the address of the vector's entry.
u64 locateVector(const State& state, u8 vector, unsigned bytes, u32 errorCode) {
    const u64 offset = vector * bytes;
    require(offset + bytes - 1 <= state.idt.limit,
            {"vector {:#x} is past the IDT limit {:#x}", {vector, state.idt.limit}},
            Exception::GeneralProtection, errorCode);
    return state.idt.base + offset;
}

u64 enterRealHandler(X86Cpu& cpu, const Event& event) {
    const State& state = cpu.state();
    const u64 vector = readSystem(cpu, locateVector(state, event.vector, sizeof(u32), 0), sizeof(u32));
    Stack stack{cpu};
    pushFrame(state, stack, event, sizeof(u16));
    const u64 handler = enterRealCode(cpu, vector >> 16, vector & UINT16_MAX, &stack);
    cpu.setFlags(state.flags() & ~(kIf | kTf | kAc));
    return handler;
}

Descriptor fetchGate(X86Cpu& cpu, const Event& event) {
    const State& state = cpu.state();
    const bool isLong = state.isLongMode();
    const unsigned bytes = isLong ? 16 : 8;
    const u32 errorCode = event.vector << 3 | 2;
    Descriptor gate = Descriptor::read(cpu, locateVector(state, event.vector, bytes, errorCode), 0);
    gate.high = isLong ? readSystem(cpu, gate.address + sizeof(u64), sizeof(u64)) : 0;
    const bool isGate = gate.is(InterruptGate) || gate.is(TrapGate) ||
                        (!isLong && (gate.is(InterruptGate16) || gate.is(TrapGate16) || gate.is(TaskGate)));
    const bool isAllowed = event.source != Event::Source::Software || gate.dpl() >= state.cpl;
    const auto check = [&](bool condition, const char* otherwise, Exception exception) {
        require(condition, {otherwise, {event.vector, gate.dpl(), state.cpl}}, exception, errorCode);
    };
    check(isGate, "the IDT entry for vector {:#x} is not a gate", Exception::GeneralProtection);
    check(isAllowed, "the gate for vector {:#x} has DPL {}, out of reach of CPL {}",
          Exception::GeneralProtection);
    check(gate.isPresent(), "the gate for vector {:#x} is not present", Exception::SegmentNotPresent);
    return gate;
}

Stack handlerStack(X86Cpu& cpu, const Descriptor& gate, unsigned cpl) {
    const State& state = cpu.state();
    const bool goesInward = cpl < state.cpl;
    if (!state.isLongMode()) {
        return goesInward ? innerStack(cpu, cpl) : Stack{cpu};
    }
    const unsigned index = gate.gateStackIndex();
    const u64 pointer = goesInward || index != 0 ? longStackPointer(cpu, cpl, index) : state.gpr[Rsp];
    require(state.isCanonical(pointer) || cpu.model().hasErrata,
            {"the handler's stack pointer {:#x} is not canonical", {pointer}}, Exception::StackFault);
    const Segment& old = state.segments[Ss];
    return {cpu, goesInward ? nullSegment(old, cpl) : old, pointer & ~u64{15}, cpl, true};
}

u64 enterThroughGate(X86Cpu& cpu, const Descriptor& gate, const Event& event) {
    constexpr std::array kDataSegments{Gs, Fs, Ds, Es};
    State& state = cpu.state();
    const Descriptor code = fetchGateTarget(cpu, gate, true);
    const unsigned cpl = code.isConforming() ? state.cpl : code.dpl();
    const bool leavesVirtual8086 = state.operation() == Operation::Virtual8086;
    code.check(!leavesVirtual8086 || cpl == 0,
               "selector {:#x} names code with DPL {}, but virtual-8086 mode can leave only for level 0");

    const unsigned bytes = state.isLongMode() ? 8 : (isWideSystemType(gate) ? 4 : 2);
    Stack stack = handlerStack(cpu, gate, cpl);
    const std::span saved{kDataSegments.data(), leavesVirtual8086 ? kDataSegments.size() : 0};
    for (const SegmentId id : saved) {
        stack.push(state.segments[id].selector, bytes);
    }
    if (cpl < state.cpl || state.isLongMode()) {
        stack.push(state.segments[Ss].selector, bytes);
        stack.push(state.gpr[Rsp], bytes);
    }
    pushFrame(state, stack, event, bytes);
    if (event.errorCode) {
        stack.push(*event.errorCode, bytes);
    }

    const u64 handler = enterCode(cpu, code, cpl, gate.gateOffset(), &stack);
    for (const SegmentId id : saved) {
        state.segments[id] = nullSegment(state.segments[id], 0);
    }
    const bool masks = gate.is(InterruptGate) || gate.is(InterruptGate16);
    cpu.setFlags(state.flags() & ~(kTf | kNt | kVm | (masks ? kIf : 0)));
    return handler;
}

u64 interruptAfter(X86Cpu& cpu, u8 vector, Event::Source source, unsigned length) {
    emu::ExceptionRecord record = cpu.recordOf(emu::ExceptionRecord::Kind::SystemCall, vector);
    const Event event{vector, source, cpu.ip() + length, cpu.state().flags()};
    try {
        cpu.noteDelivery(record, enterHandler(cpu, event));
    } catch (Fault& fault) {
        const bool isNamed = source == Event::Source::Software && length > 1;  // Not INT1, INT3 or INTO.
        fault.exit.interrupted =
            svm::EventInfo::of(isNamed ? svm::EventType::Software : svm::EventType::Exception, vector);
        fault.exit.length = length;
        throw;
    }
    return record.handler;
}

// Intel SDM vol. 3, 21.3.3: under CR4.VME, a clear bit in the TSS sends INT n to the 8086 program's own
// handler.
u64 interruptVirtual8086(X86Cpu& cpu, u8 vector, unsigned length) {
    constexpr unsigned kBitmapPointer = 0x66, kBitmapBytes = 32;
    const State& state = cpu.state();
    const emu::Reason uncovered{"the TSS has no bit that redirects interrupt {:#x}", {vector}};
    require(state.task.limit > kBitmapPointer, uncovered);
    const u32 offset = readSystem(cpu, state.task.base + kBitmapPointer, 2) - kBitmapBytes + vector / 8;
    require(offset <= state.task.limit, uncovered);
    const bool passesIopl = state.iopl() == 3;
    if (bitSet(readSystem(cpu, state.task.base + offset, 1), vector % 8)) {
        require(passesIopl, {"interrupt {:#x} is not redirected, and so needs IOPL 3", {vector}});
        return interruptAfter(cpu, vector, Event::Source::Software, length);
    }
    emu::ExceptionRecord record = cpu.recordOf(emu::ExceptionRecord::Kind::SystemCall, vector);
    const u32 flags = state.flags();
    const u32 image = passesIopl ? flags : (flags & ~kIf) | kIopl | ((flags & kVif) != 0 ? kIf : 0);
    const u64 entry = readSystem(cpu, vector * sizeof(u32), sizeof(u32));
    Stack stack{cpu};
    pushFrame(state, stack, {vector, Event::Source::Software, cpu.ip() + length, image}, sizeof(u16));
    const u64 handler = enterRealCode(cpu, entry >> 16, entry & UINT16_MAX, &stack);
    cpu.setFlags(flags & ~(kTf | (passesIopl ? kIf : kVif)));
    cpu.events().singleStepAt = EventState::kNever;
    cpu.noteDelivery(record, handler);
    return handler;
}

constexpr ir::Helper kRedirect{"interrupt_virtual_8086", asTransfer<interruptVirtual8086>};
constexpr ir::Helper kInterrupt{"interrupt", asTransfer<interruptAfter>};

u64 interruptOnOverflow(X86Cpu& cpu, unsigned length) {
    return cpu.state().of
               ? interruptAfter(cpu, static_cast<u8>(Exception::Overflow), Event::Source::Software, length)
               : cpu.pc() + length;
}

constexpr ir::Helper kInterruptOnOverflow{"interrupt_on_overflow", asHelper<interruptOnOverflow>};

// It is a #DB itself, so the traps that a MOV SS has put off come with it and not after it.
u64 debugInterrupt(X86Cpu& cpu, unsigned length) {
    const u64 putOff = cpu.events().debugTraps;
    try {
        const u64 handler =
            interruptAfter(cpu, static_cast<u8>(Exception::Debug), Event::Source::Between, length);
        u64& traps = cpu.events().debugTraps;
        if (const u64 causes = cpu.model().hasErrata ? traps : putOff; causes != 0) {
            traps &= ~causes;
            reportDebugException(cpu, causes);
        }
        return handler;
    } catch (Fault& fault) {
        if (!cpu.model().hasErrata) {
            markExternal(cpu.model(), fault);
        }
        throw;
    }
}

constexpr ir::Helper kDebugInterrupt{"debug_interrupt", asHelper<debugInterrupt>};

void emitInterrupt(Translator& t, Value vector) {
    const Value source = t.number(static_cast<u64>(Event::Source::Software));
    t.flow().call(transferFar(t, kInterrupt, vector, source, t.number(t.length())));
}

void interrupt(Translator& t) {
    const Mode mode = t.mode();
    if (mode.operation == Operation::Virtual8086 && mode.virtualisesIf) {
        t.flow().call(transferFar(t, kRedirect, t.read(0, I8), t.number(t.length())));
    } else if (t.require(mode.operation != Operation::Virtual8086 || mode.passesIopl,
                         Exception::GeneralProtection, Cause::IoPrivilege)) {
        emitInterrupt(t, t.read(0, I8));
    }
}

void trapToBreakpoint(Translator& t) { emitInterrupt(t, t.number(static_cast<u8>(Exception::Breakpoint))); }

void trapToDebug(Translator& t) { t.flow().leave(t.invoke(kDebugInterrupt, t.number(t.length()))); }

void trapOnOverflow(Translator& t) { t.flow().leave(t.invoke(kInterruptOnOverflow, t.number(t.length()))); }

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_INT, interrupt},
    Row{ZYDIS_MNEMONIC_INT1, trapToDebug},
    Row{ZYDIS_MNEMONIC_INT3, trapToBreakpoint},
    Row{ZYDIS_MNEMONIC_INTO, trapOnOverflow},
    Row{ZYDIS_MNEMONIC_IRET, returnFromInterrupt},
    Row{ZYDIS_MNEMONIC_IRETD, returnFromInterrupt},
    Row{ZYDIS_MNEMONIC_IRETQ, returnFromInterrupt},
};

}  // namespace

svm::EventInfo Event::info() const {
    using svm::EventType;
    // By Source.
    constexpr std::array kTypes{EventType::Exception, EventType::Exception, EventType::Software,
                                EventType::Interrupt, EventType::Nmi};
    const auto plain = svm::EventInfo::of(kTypes.at(static_cast<unsigned>(source)), vector);
    return errorCode ? plain.withErrorCode(*errorCode) : plain;
}

u64 enterHandler(X86Cpu& cpu, const Event& event) {
    cpu.events().singleStepAt = EventState::kNever;
    if (cpu.state().operation() == Operation::Real) {
        return enterRealHandler(cpu, event);
    }
    const Descriptor gate = fetchGate(cpu, event);
    if (gate.is(TaskGate)) {
        return switchTask(
            cpu, {gate.gateSelector(), TaskLink::Nest, event.returnIp, event.flags, event.errorCode});
    }
    return enterThroughGate(cpu, gate, event);
}

void markExternal(const Model& model, Fault& fault) {
    constexpr u32 kExternalBit = 1;
    if (namesSelector(fault.exception) ||
        (fault.exception == Exception::AlignmentCheck && !model.hasErrata)) {
        fault.errorCode |= kExternalBit;
    }
}

Rows interruptRows() { return kRows; }

}  // namespace glassbox::x86
