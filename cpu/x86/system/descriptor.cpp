#include "cpu/x86/system/descriptor.h"

namespace glassbox::x86 {
namespace {

using enum Exception;
using namespace attribute;

constexpr unsigned kAttributesShift = 40;

const Segment& markAccessed(X86Cpu& cpu, Descriptor& descriptor) {
    if (!descriptor.has(kAccessed)) {
        setTypeBits(cpu, descriptor, kAccessed, true);
    }
    return descriptor;
}

// The address of `bytes` bytes at the selector's place, if they lie within its table.
std::optional<u64> locate(const State& state, u16 selector, unsigned bytes) {
    const DescriptorTable table = gdtOrLdt(state, isLocal(selector));
    const u64 offset = selector & ~7U;
    if (isNull(selector) || offset + bytes - 1 > table.limit ||
        (isLocal(selector) && !state.ldt.isPresent())) {
        return std::nullopt;
    }
    return table.base + offset;
}

emu::Reason whyNotLocated(const State& state, u16 selector) {
    if (isNull(selector)) {
        return {"the selector is null"};
    }
    if (!isLocal(selector)) {
        return {"selector {:#x} is past the GDT limit {:#x}", {selector, state.gdt.limit}};
    }
    return {state.ldt.isPresent() ? "selector {:#x} is past the LDT limit {:#x}"
                                  : "selector {:#x} names the LDT, and there is none",
            {selector, state.ldt.limit}};
}

bool isNullStack(u16 selector, unsigned cpl, bool is64Bit) { return is64Bit && cpl < 3 && selector == cpl; }

Descriptor fetchStack(X86Cpu& cpu, u16 selector, unsigned cpl, Exception violation) {
    const Descriptor stack = fetchDescriptor(cpu, selector, violation);
    stack.check(stack.isWritable(), "selector {:#x} is for a stack, but does not name writable data",
                violation);
    stack.check(rplOf(selector) == cpl && stack.dpl() == cpl,
                "stack selector {:#x} has DPL {}, but that and its RPL must both be {}", violation, cpl);
    stack.checkPresent(StackFault);
    return stack;
}

void requireWithin(const Segment& code, u64 ip) {
    require(ip <= code.limit, {"the target {:#x} is past the code segment's limit {:#x}", {ip, code.limit}});
}

u64 readTaskField(X86Cpu& cpu, unsigned offset, unsigned bytes) {
    const Segment& task = cpu.state().task;
    require(offset + bytes - 1 <= task.limit,
            {"the stack pointer at offset {:#x} of the TSS is past its limit {:#x}", {offset, task.limit}},
            InvalidTss, errorCodeOf(task.selector));
    return readSystem(cpu, task.base + offset, bytes);
}

}  // namespace

Descriptor Descriptor::decode(u64 raw, u64 address, u16 selector) {
    constexpr u16 kLimitBits = 0x0f00;

    const auto attributes = static_cast<u16>(raw >> kAttributesShift & ~kLimitBits);
    const u64 base = bitField(raw, 16, 24) | bitField(raw, 56, 8) << 24;
    const u32 units = bitField(raw, 0, 16) | bitField(raw, 48, 4) << 16;
    const u32 limit = (attributes & kGranular) != 0 ? units << 12 | 0xfff : units;
    return {Segment::make(selector, base, limit, attributes), address, raw};
}

std::optional<Descriptor> findDescriptor(X86Cpu& cpu, u16 selector) {
    const std::optional<u64> address = locate(cpu.state(), selector, sizeof(u64));
    return address ? std::optional{Descriptor::read(cpu, *address, selector)} : std::nullopt;
}

Descriptor fetchDescriptor(X86Cpu& cpu, u16 selector, Exception violation) {
    const std::optional<u64> address = locate(cpu.state(), selector, sizeof(u64));
    if (!address) {
        throw Fault{violation, whyNotLocated(cpu.state(), selector), errorCodeOf(selector)};
    }
    return Descriptor::read(cpu, *address, selector);
}

Descriptor fetchGlobalDescriptor(X86Cpu& cpu, u16 selector, Exception violation) {
    require(!isLocal(selector), {"selector {:#x} names the LDT, where only the GDT will do", {selector}},
            violation, errorCodeOf(selector));
    return fetchDescriptor(cpu, selector, violation);
}

void fetchUpperHalf(X86Cpu& cpu, Descriptor& descriptor) {
    // Intel SDM vol. 3, 8.2.3: those of a TSS and an LDT grow only in 64-bit mode.
    const bool growsInAllOfLongMode = descriptor.is(SystemType::CallGate) || cpu.model().hasErrata;
    if (!(growsInAllOfLongMode ? cpu.state().isLongMode() : cpu.state().is64Bit())) {
        return;
    }
    descriptor.check(locate(cpu.state(), descriptor.selector, 2 * sizeof(u64)).has_value(),
                     "the second half of the descriptor of selector {:#x} is past its table's limit");
    descriptor.high = readSystem(cpu, descriptor.address + sizeof(u64), sizeof(u64));
    descriptor.check(bitField(descriptor.high, kAttributesShift, 5) == 0,
                     "the second half of the descriptor of selector {:#x} has a type");
    if (!descriptor.is(SystemType::CallGate)) {
        descriptor.base |= descriptor.high << 32;
        descriptor.check(cpu.model().isCanonical(descriptor.base),
                         "the descriptor of selector {:#x} has a base that is not canonical");
    }
}

void setTypeBits(X86Cpu& cpu, Descriptor& descriptor, u16 bits, bool value) {
    descriptor.attributes = value ? descriptor.attributes | bits : descriptor.attributes & ~bits;
    writeSystem(cpu, descriptor.address + kAttributesShift / 8, 1, descriptor.attributes);
}

// The limit and the size stay, which is what "unreal" mode relies on.
Segment realSegment(const Segment& old, u16 selector) {
    const u16 attributes = old.isWritable() ? old.attributes : old.attributes & ~kType;
    return Segment::make(selector, selector << 4, old.limit, attributes | kPlainData);
}

Segment virtual8086Segment(u16 selector) {
    return Segment::make(selector, selector << 4, UINT16_MAX, kPlainData | 3 << kDplShift);
}

Segment nullSegment(const Segment& old, u16 selector) {
    return Segment::make(selector, 0, old.limit, old.attributes & ~kPresent);
}

Segment dataSegment(X86Cpu& cpu, SegmentId id, u16 selector, Exception violation) {
    if (isNull(selector)) {
        const Segment& old = cpu.state().segments[id];
        Segment null = nullSegment(old, selector);
        if (cpu.model().followsAmd()) {
            null.base = old.base;  // AMD APM vol. 2, 4.5.3.
        }
        return null;
    }
    Descriptor data = fetchDescriptor(cpu, selector, violation);
    data.check(data.isReadable(), "selector {:#x} names neither data nor readable code", violation);
    data.checkVisible(cpu.state().cpl, violation);
    data.checkPresent();
    return markAccessed(cpu, data);
}

Segment stackSegment(X86Cpu& cpu, u16 selector, unsigned cpl, bool is64Bit, Exception violation) {
    if (isNullStack(selector, cpl, is64Bit)) {
        return nullSegment(cpu.state().segments[Ss], selector);
    }
    Descriptor stack = fetchStack(cpu, selector, cpl, violation);
    return markAccessed(cpu, stack);
}

Stack newStack(X86Cpu& cpu, u16 selector, u64 pointer, unsigned cpl, bool is64Bit, Exception violation,
               u32 errorCode) {
    if (isNullStack(selector, cpl, is64Bit) || cpu.model().hasErrata) {
        return {cpu, stackSegment(cpu, selector, cpl, is64Bit, violation), pointer, cpl, is64Bit, errorCode};
    }
    const Descriptor found = fetchStack(cpu, selector, cpl, violation);
    Stack stack{cpu, found, pointer, cpl, is64Bit, errorCode};
    if (!found.has(kAccessed)) {
        stack.markAccessed(found.address + kAttributesShift / 8);
    }
    return stack;
}

Segment localTable(X86Cpu& cpu, u16 selector, Exception violation, Exception absence) {
    if (isNull(selector)) {
        return {.selector = selector};
    }
    Descriptor table = fetchGlobalDescriptor(cpu, selector, violation);
    table.check(table.is(SystemType::Ldt), "selector {:#x} does not name an LDT", violation);
    table.checkPresent(absence);
    fetchUpperHalf(cpu, table);
    return table;
}

void checkCode(const X86Cpu& cpu, const Descriptor& code, unsigned cpl, Exception violation) {
    code.check(code.isCode(), "selector {:#x} does not name code", violation);
    code.check(code.isConforming() ? code.dpl() <= cpl : code.dpl() == cpl,
               "selector {:#x} names code with DPL {}, which cannot run at level {}", violation, cpl);
    code.check(!cpu.state().isLongMode() || !code.has(kLong | kBig),
               "selector {:#x} names code with both L and D set", violation);
    code.checkPresent();
}

Descriptor fetchGateTarget(X86Cpu& cpu, const Descriptor& gate, bool mayGoInward) {
    const unsigned cpl = cpu.state().cpl;
    const Descriptor code = fetchDescriptor(cpu, gate.gateSelector());
    code.check(!cpu.state().isLongMode() || code.has(kLong),
               "the gate's selector {:#x} does not name 64-bit code");
    checkCode(cpu, code, mayGoInward ? std::min(cpl, code.dpl()) : cpl);
    return code;
}

Stack innerStack(X86Cpu& cpu, unsigned cpl) {
    const unsigned width = isWideSystemType(cpu.state().task) ? 4 : 2;
    const u64 fields = readTaskField(cpu, width + 2 * width * cpl, width + 2);
    const auto selector = static_cast<u16>(fields >> 8 * width);
    return newStack(cpu, selector, fields & lowMask(8 * width), cpl, false, InvalidTss,
                    errorCodeOf(selector));
}

u64 longStackPointer(X86Cpu& cpu, unsigned cpl, unsigned stackIndex) {
    constexpr unsigned kRsp0 = 4, kIst1 = 36;
    return readTaskField(cpu, stackIndex == 0 ? kRsp0 + 8 * cpl : kIst1 + 8 * (stackIndex - 1), sizeof(u64));
}

void checkTarget(const State& state, const Segment& code, u64 ip) {
    if (state.isLongMode() && code.has(kLong)) {
        requireCanonical(state, ip);
    } else {
        requireWithin(code, ip & UINT32_MAX);
    }
}

u64 enterCode(X86Cpu& cpu, Descriptor code, unsigned cpl, u64 ip, const Stack* stack) {
    State& state = cpu.state();
    checkTarget(state, code, ip);
    if (stack != nullptr) {
        stack->write();
    }
    state.segments[Cs] = markAccessed(cpu, code);
    state.segments[Cs].selector = errorCodeOf(code.selector) | cpl;
    state.cpl = cpl;
    if (stack != nullptr) {
        stack->commit();
    }
    return cpu.linearCodeAddress(ip);
}

u64 enterRealCode(X86Cpu& cpu, u16 selector, u64 ip, const Stack* stack) {
    Segment& code = cpu.state().segments[Cs];
    requireWithin(code, ip);
    if (stack != nullptr) {
        stack->write();
        stack->commit();
    }
    code = realSegment(code, selector);
    return cpu.linearCodeAddress(ip);
}

}  // namespace glassbox::x86
