// Intel SDM vol. 3, 8.3: task switching.

#include "cpu/x86/system/task.h"

#include "cpu/x86/system/control.h"

namespace glassbox::x86 {
namespace {

using enum Exception;
using enum SystemType;

constexpr unsigned kSavedGprs = Rdi + 1;

// What a switch saves and loads lies in a row of fields: IP, flags, general registers, segments, LDT.
class TaskState {
public:
    static constexpr unsigned kIp = 0, kFlags = 1, kGpr0 = 2, kSegment0 = kGpr0 + kSavedGprs;
    static constexpr unsigned kCr3Offset = 0x1c, kTrapOffset = 0x64;

    TaskState(X86Cpu& cpu, const Segment& tss) : cpu_(cpu), base_(tss.base), isWide_(isWideSystemType(tss)) {}

    bool isWide() const { return isWide_; }
    unsigned width() const { return isWide_ ? 4 : 2; }
    unsigned segmentCount() const { return isWide_ ? kSegmentCount : Ds + 1; }
    unsigned ldtField() const { return kSegment0 + segmentCount(); }
    unsigned leastLimit() const { return isWide_ ? 0x67 : 0x2b; }
    unsigned offsetOf(unsigned field) const { return (isWide_ ? 0x20 : 0x0e) + field * width(); }

    u64 read(unsigned field) const { return readSystem(cpu_, base_ + offsetOf(field), width()); }
    void write(unsigned field, u64 value) const {
        writeSystem(cpu_, base_ + offsetOf(field), field < kSegment0 ? width() : sizeof(u16), value);
    }

private:
    X86Cpu& cpu_;
    u64 base_;
    bool isWide_;
};

// All of the new task that is read before the point of no return.
struct Incoming {
    u32 ip, flags;
    std::array<u32, kSavedGprs> gpr;
    std::array<u16, kSegmentCount> selectors;
    u16 ldt;
    std::optional<u32> cr3;
    bool traps;
};

Descriptor fetchTask(X86Cpu& cpu, const TaskSwitch& request) {
    const bool returns = request.link == TaskLink::Unnest;
    const Exception violation = returns ? InvalidTss : GeneralProtection;
    const Descriptor task = fetchGlobalDescriptor(cpu, request.selector, violation);
    task.check(returns ? task.is(BusyTss) || task.is(BusyTss16) : task.is(Tss) || task.is(Tss16),
               returns ? "selector {:#x} does not name a busy TSS"
                       : "selector {:#x} names neither code, a gate nor an available TSS",
               violation);
    task.checkPresent();
    task.check(task.limit >= TaskState{cpu, task}.leastLimit(), "the TSS of selector {:#x} is too small",
               InvalidTss);
    return task;
}

// AMD APM vol. 2, 15.14.1.
void checkIntercept(const State& state, const TaskSwitch& request) {
    if (state.svm.isIntercepted(svm::ExitCode::TaskSwitch)) {
        const u64 details = request.errorCode.value_or(0) | u64{request.link == TaskLink::Unnest} << 36 |
                            u64{request.link == TaskLink::Replace} << 38 |
                            u64{request.errorCode.has_value()} << 44 |
                            u64{(request.savedFlags & rflags::kRf) != 0} << 48;
        throw Fault{.exception = VmExit, .exit = {svm::ExitCode::TaskSwitch, request.selector, details}};
    }
}

Incoming readIncoming(X86Cpu& cpu, const Segment& task) {
    const TaskState tss{cpu, task};
    Incoming incoming{};
    incoming.ip = tss.read(TaskState::kIp);
    incoming.flags = tss.read(TaskState::kFlags);
    for (unsigned number = 0; number < kSavedGprs; ++number) {
        incoming.gpr[number] = tss.read(TaskState::kGpr0 + number) | (tss.isWide() ? 0 : 0xffff'0000);
    }
    for (unsigned id = 0; id < tss.segmentCount(); ++id) {
        incoming.selectors[id] = tss.read(TaskState::kSegment0 + id);
    }
    incoming.ldt = tss.read(tss.ldtField());
    if (tss.isWide()) {
        incoming.cr3 = readSystem(cpu, task.base + TaskState::kCr3Offset, sizeof(u32));
        incoming.traps = bitSet(readSystem(cpu, task.base + TaskState::kTrapOffset, 1), 0);
    }
    return incoming;
}

void saveOutgoing(X86Cpu& cpu, const TaskSwitch& request) {
    const State& state = cpu.state();
    const TaskState tss{cpu, state.task};
    require(state.task.limit >= tss.offsetOf(tss.ldtField()) - 1,
            {"the current TSS, with limit {:#x}, is too small to save the task in", {state.task.limit}},
            InvalidTss, errorCodeOf(state.task.selector));
    tss.write(TaskState::kIp, request.savedIp);
    tss.write(TaskState::kFlags, request.savedFlags);
    for (unsigned number = 0; number < kSavedGprs; ++number) {
        tss.write(TaskState::kGpr0 + number, state.gpr[number]);
    }
    for (unsigned id = 0; id < tss.segmentCount(); ++id) {
        tss.write(TaskState::kSegment0 + id, state.segments[id].selector);
    }
}

void relink(X86Cpu& cpu, Descriptor& task, TaskLink link) {
    const State& state = cpu.state();
    if (link == TaskLink::Nest) {
        writeSystem(cpu, task.base, sizeof(u16), state.task.selector);
    } else {
        Descriptor old =
            Descriptor::read(cpu, state.gdt.base + (state.task.selector & ~7U), state.task.selector);
        setTypeBits(cpu, old, kBusyBit, false);
    }
    setTypeBits(cpu, task, kBusyBit, true);
}

// The selectors are loaded first, and stay unusable until their descriptors have passed the checks.
void loadRegisters(X86Cpu& cpu, const Incoming& incoming, TaskLink link) {
    State& state = cpu.state();
    state.cr0 |= cr0::kTs;
    state.dr7 &= ~dr7::kLocalEnables;
    std::ranges::copy(incoming.gpr, state.gpr.begin());
    cpu.setFlags(incoming.flags | (link == TaskLink::Nest ? rflags::kNt : 0));
    const bool isVirtual8086 = !state.usesDescriptors();
    for (unsigned id = 0; id < kSegmentCount; ++id) {
        const u16 selector = incoming.selectors[id];
        state.segments[id] =
            isVirtual8086 ? virtual8086Segment(selector) : nullSegment(state.segments[id], selector);
    }
    state.ldt = {.selector = incoming.ldt};
    state.cpl = isVirtual8086 ? 3 : rplOf(incoming.selectors[Cs]);
}

void loadDescriptors(X86Cpu& cpu, const Incoming& incoming) {
    State& state = cpu.state();
    if (incoming.cr3 && (state.cr0 & cr0::kPg) != 0) {
        writeCr3(cpu, *incoming.cr3);
    }
    cpu.context().memory->refresh();
    state.ldt = localTable(cpu, incoming.ldt, InvalidTss, InvalidTss);
    if (!state.usesDescriptors()) {
        return;
    }
    state.segments[Ss] = stackSegment(cpu, incoming.selectors[Ss], state.cpl, false, InvalidTss);
    const Descriptor code = fetchDescriptor(cpu, incoming.selectors[Cs], InvalidTss);
    checkCode(cpu, code, state.cpl, InvalidTss);
    enterCode(cpu, code, state.cpl, 0, nullptr);  // The real IP is checked last of all.
    for (const SegmentId id : {Es, Ds, Fs, Gs}) {
        state.segments[id] = dataSegment(cpu, id, incoming.selectors[id], InvalidTss);
    }
}

}  // namespace

u64 switchTask(X86Cpu& cpu, const TaskSwitch& request) {
    Descriptor task = fetchTask(cpu, request);
    checkIntercept(cpu.state(), request);
    const Incoming incoming = readIncoming(cpu, task);
    saveOutgoing(cpu, request);
    relink(cpu, task, request.link);
    cpu.state().task = task;
    loadRegisters(cpu, incoming, request.link);
    try {
        loadDescriptors(cpu, incoming);
        if (request.errorCode) {
            Stack stack{cpu};
            stack.push(*request.errorCode, TaskState{cpu, task}.width());
            stack.write();
            stack.commit();
        }
        if (!cpu.model().hasErrata) {
            const u32 limit = cpu.state().segments[Cs].limit;
            require(incoming.ip <= limit,
                    {"the new task starts at {:#x}, past its code's limit {:#x}", {incoming.ip, limit}});
        }
    } catch (Fault& fault) {
        fault.pc = cpu.linearCodeAddress(incoming.ip);
        throw;
    }
    cpu.events().debugTraps |= incoming.traps ? dr6::kBt : 0;
    cpu.context().stopRequested = true;  // Anything may have changed.
    return cpu.linearCodeAddress(incoming.ip);
}

}  // namespace glassbox::x86
