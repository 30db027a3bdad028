// Intel SDM vol. 2: far JMP, CALL and RET, and IRET. Each helper returns the linear address to go on at.

#include "cpu/x86/system/far_transfer.h"

#include "cpu/x86/system/task.h"

namespace glassbox::x86 {
namespace {

using enum SystemType;

// A far JMP or CALL, as one operand of a helper.
struct Transfer {
    u16 selector;
    u8 operandBytes : 4;
    u8 length : 4;
    bool isCall;
};

class FarBranch {
public:
    FarBranch(X86Cpu& cpu, Transfer transfer)
        : cpu_(cpu), state_(cpu.state()), transfer_(transfer), returnIp_(cpu.ip() + transfer.length) {}

    u64 take(u64 ip) {
        Stack stack{cpu_};
        if (!state_.usesDescriptors()) {
            return enterRealCode(cpu_, transfer_.selector, ip, pushReturn(stack, transfer_.operandBytes));
        }
        Descriptor target = fetchDescriptor(cpu_, transfer_.selector);
        if (!target.isSystem()) {
            target.check(target.isConforming() || rplOf(target.selector) <= state_.cpl,
                         "selector {0:#x} has an RPL above the CPL, {2}", Exception::GeneralProtection,
                         state_.cpl);
            checkCode(cpu_, target, state_.cpl);
            return enterCode(cpu_, target, state_.cpl, ip, pushReturn(stack, transfer_.operandBytes));
        }
        target.checkVisible(state_.cpl);
        target.check(target.is(CallGate) || !state_.isLongMode(),
                     "selector {:#x} names neither code nor a call gate");
        if (target.is(CallGate) || target.is(CallGate16)) {
            return throughCallGate(target);
        }
        u16 task = target.selector;
        if (target.is(TaskGate)) {
            target.checkPresent();
            task = target.gateSelector();
        }
        return switchTask(
            cpu_, {task, transfer_.isCall ? TaskLink::Nest : TaskLink::Replace, returnIp_, state_.flags()});
    }

private:
    const Stack* pushReturn(Stack& stack, unsigned bytes) const {
        if (!transfer_.isCall) {
            return nullptr;
        }
        stack.push(state_.segments[Cs].selector, bytes);
        stack.push(returnIp_, bytes);
        return &stack;
    }

    u64 throughCallGate(Descriptor& gate) {
        constexpr unsigned kFrameFields = 4;
        gate.checkPresent();
        fetchUpperHalf(cpu_, gate);
        const bool isLong = state_.isLongMode();
        const Descriptor code = fetchGateTarget(cpu_, gate, transfer_.isCall);
        const unsigned bytes = isLong ? 8 : (gate.is(CallGate) ? 4 : 2);
        if (code.isConforming() || code.dpl() == state_.cpl) {
            Stack stack{cpu_, state_.segments[Ss], state_.gpr[Rsp], state_.cpl, isLong};
            return enterCode(cpu_, code, state_.cpl, gate.gateOffset(), pushReturn(stack, bytes));
        }
        const unsigned cpl = code.dpl();
        Stack stack = isLong ? Stack{cpu_, nullSegment(state_.segments[Ss], cpl), longStackPointer(cpu_, cpl),
                                     cpl, true}
                             : innerStack(cpu_, cpl);
        const unsigned parameters = isLong ? 0 : gate.gateParameters();
        if (parameters != 0 && !cpu_.model().hasErrata) {
            stack.requireRoom(kFrameFields + parameters, bytes);
            checkTarget(state_, code, gate.gateOffset());
        }
        stack.push(state_.segments[Ss].selector, bytes);
        stack.push(state_.gpr[Rsp], bytes);
        for (unsigned left = parameters; left > 0; --left) {
            stack.flush();
            Stack outer{cpu_};
            outer.release((left - 1) * bytes);
            stack.push(outer.pop(bytes), bytes);
        }
        return enterCode(cpu_, code, cpl, gate.gateOffset(), pushReturn(stack, bytes));
    }

    X86Cpu& cpu_;
    const State& state_;
    const Transfer transfer_;
    const u64 returnIp_;
};

u64 branchFar(X86Cpu& cpu, u64 ip, u16 selector, u32 form) {
    auto transfer = std::bit_cast<Transfer>(form);
    transfer.selector = selector;
    return FarBranch{cpu, transfer}.take(ip);
}

// What a far RET or an IRET has taken off the stack so far.
struct Return {
    Stack stack;
    unsigned bytes;
    u64 ip = stack.pop(bytes);
    u16 selector = stack.pop(bytes);
};

// Outer code must not find inner segments in its registers, nor a null selector other than 0.
void dropInnerSegments(X86Cpu& cpu) {
    State& state = cpu.state();
    for (const SegmentId id : {Es, Ds, Fs, Gs}) {
        Segment& segment = state.segments[id];
        if (segment.isPresent() && !segment.isConforming() && segment.dpl() < state.cpl) {
            segment =
                Segment::make(0, segment.base, segment.limit, segment.attributes & ~attribute::kPresent);
        } else if (isNull(segment.selector) && !segment.isPresent() && !cpu.model().hasErrata) {
            segment.selector = 0;
        }
    }
}

u64 completeReturn(X86Cpu& cpu, Return& from, unsigned released, bool alwaysPopsStack) {
    State& state = cpu.state();
    from.stack.release(released);
    if (!state.usesDescriptors()) {
        return enterRealCode(cpu, from.selector, from.ip, &from.stack);
    }
    const Descriptor code = fetchDescriptor(cpu, from.selector);
    const unsigned cpl = rplOf(from.selector);
    code.check(cpl >= state.cpl, "a return to selector {0:#x} would go inward from CPL {2}",
               Exception::GeneralProtection, state.cpl);
    checkCode(cpu, code, cpl);
    const bool goesOutward = cpl > state.cpl;
    if (!goesOutward && !alwaysPopsStack) {
        return enterCode(cpu, code, cpl, from.ip, &from.stack);
    }
    const bool is64Bit = state.isLongMode() && code.has(attribute::kLong);
    const u64 pointer = from.stack.pop(from.bytes);
    Stack outer = newStack(cpu, from.stack.pop(from.bytes), pointer, cpl, is64Bit);
    outer.release(released);
    const u64 target = enterCode(cpu, code, cpl, from.ip, &outer);
    if (goesOutward) {
        dropInnerSegments(cpu);
    }
    return target;
}

u64 returnFromFarCall(X86Cpu& cpu, unsigned bytes, unsigned released) {
    Return from{Stack{cpu}, bytes};
    return completeReturn(cpu, from, released, false);
}

u64 returnToVirtual8086(X86Cpu& cpu, Return& from, u32 flags) {
    State& state = cpu.state();
    const u64 pointer = from.stack.pop(from.bytes);
    std::array<Segment, kSegmentCount> segments;
    segments[Cs] = virtual8086Segment(from.selector);
    for (const SegmentId id : {Ss, Es, Ds, Fs, Gs}) {
        segments[id] = virtual8086Segment(from.stack.pop(from.bytes));
    }
    state.segments = segments;
    state.gpr[Rsp] = pointer;
    state.cpl = 3;
    cpu.setFlags(flags);
    return cpu.linearCodeAddress(from.ip & UINT16_MAX);
}

// Intel SDM vol. 3, 21.3.
u64 returnWithVirtualFlag(X86Cpu& cpu) {
    using namespace rflags;
    Return from{Stack{cpu}, sizeof(u16)};
    const auto popped = static_cast<u32>(from.stack.pop(sizeof(u16)));
    const u32 old = cpu.state().flags(), virtualFlag = (popped & kIf) != 0 ? kVif : 0;
    require((popped & kTf) == 0 && (virtualFlag == 0 || (old & kVip) == 0),
            {"it would set TF, or VIF while VIP is set"});
    const u64 target = completeReturn(cpu, from, 0, false);
    const u32 writable = poppable(3, false) & UINT16_MAX;
    cpu.setFlags((old & ~(writable | kVif)) | (popped & writable) | virtualFlag);
    return target;
}

u64 returnFromHandler(X86Cpu& cpu, unsigned bytes, unsigned length) {
    using namespace rflags;
    State& state = cpu.state();
    const Operation operation = state.operation();
    const bool passesIopl = state.cpl <= state.iopl();
    cpu.events().nmiBlocked = false;  // Even if it faults.
    cpu.exceptions().noteReturn();
    if (operation == Operation::Virtual8086 && !passesIopl) {
        require((state.cr4 & cr4::kVme) != 0 && bytes == sizeof(u16),
                {"in virtual-8086 mode it needs IOPL 3"});
        return returnWithVirtualFlag(cpu);
    }
    if (state.usesDescriptors() && (state.systemFlags & kNt) != 0) {
        require(operation != Operation::Long, {"RFLAGS.NT is set, and long mode has no tasks to return to"});
        const auto outerTask = static_cast<u16>(readSystem(cpu, state.task.base, sizeof(u16)));
        return switchTask(cpu, {outerTask, TaskLink::Unnest, cpu.ip() + length, state.flags() & ~kNt});
    }
    Return from{Stack{cpu}, bytes};
    const auto flags = static_cast<u32>(from.stack.pop(bytes));
    const bool isKernel = state.usesDescriptors() && state.cpl == 0;
    if (isKernel && operation == Operation::Protected && (flags & kVm) != 0) {
        return returnToVirtual8086(cpu, from, flags);
    }
    const u32 writable =
        (poppable(state.cpl, passesIopl) | (isKernel ? kVif | kVip : 0)) & lowMask(8 * bytes);
    const u64 target = completeReturn(cpu, from, 0, state.is64Bit());
    cpu.setFlags((state.flags() & ~writable) | (flags & writable));
    return target;
}

constexpr ir::Helper kBranchFar{"branch_far", asTransfer<branchFar>};
constexpr ir::Helper kReturnFar{"return_far", asTransfer<returnFromFarCall>};
constexpr ir::Helper kReturnFromInterrupt{"return_from_interrupt", asTransfer<returnFromHandler>};

Value emitBranch(Translator& t, bool isCall) {
    const FarPointer pointer = readFarPointer(t, 0);
    const Transfer form{0, static_cast<u8>(t.operandSize().bytes()), t.info().length, isCall};
    return transferFar(t, kBranchFar, pointer.offset, pointer.selector, t.number(std::bit_cast<u32>(form)));
}

}  // namespace

FarPointer readFarPointer(Translator& t, unsigned index) {
    const Type type = t.operandSize();
    if (!t.isMemory(index)) {
        return {t.constant(type, t.operand(index).ptr.offset), t.constant(I16, t.operand(index).ptr.segment)};
    }
    return {t.read(index, type), t.load(I16, t.displaced(t.address(index), type.bytes()))};
}

Value transferFar(Translator& t, const ir::Helper& helper, Value a, Value b, Value c) {
    const Value target = t.invoke(helper, a, b, c);
    t.flow().leaveEarlyIf(t.get(slot::MustLeave), target);
    return target;
}

void jumpFar(Translator& t) { t.flow().jump(emitBranch(t, false)); }

void callFar(Translator& t) { t.flow().call(emitBranch(t, true)); }

void returnFar(Translator& t) {
    const Value released = t.number(t.operandCount() == 0 ? 0 : t.immediate(0));
    t.flow().returnTo(transferFar(t, kReturnFar, t.number(t.operandSize().bytes()), released));
}

void returnFromInterrupt(Translator& t) {
    const Value length = t.number(t.length());
    t.flow().returnTo(transferFar(t, kReturnFromInterrupt, t.number(t.operandSize().bytes()), length));
}

}  // namespace glassbox::x86
