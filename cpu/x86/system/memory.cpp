#include "cpu/x86/system/memory.h"

#include "cpu/x86/access_tag.h"
#include "cpu/x86/system/debug.h"
#include "cpu/x86/system/helper.h"
#include "ir/tlb_table.h"

namespace glassbox::x86 {

namespace {

// A copy whose length is not a constant is a call.
void copy(void* to, const void* from, unsigned bytes) {
    switch (bytes) {
        case sizeof(u16): std::memcpy(to, from, sizeof(u16)); break;
        case sizeof(u32): std::memcpy(to, from, sizeof(u32)); break;
        case sizeof(u64): std::memcpy(to, from, sizeof(u64)); break;
        default: std::memcpy(to, from, bytes);
    }
}

// A read that is wider than the write just before it stalls the host.
u64 lowBytes(const u64& value, unsigned bytes) {
    const auto readAs = [&]<typename Word>(Word word) -> u64 {
        std::memcpy(&word, &value, sizeof word);
        return word;
    };
    switch (bytes) {
        case sizeof(u16): return readAs(u16{});
        case sizeof(u32): return readAs(u32{});
        default: return value;
    }
}

}  // namespace

void accessLinear(X86Cpu& cpu, const ir::Access& access, void* data) {
    const ir::Context& context = cpu.context();
    const ir::TlbTable& tlb = *(access.mode.otherPrivilege != 0 ? context.otherTlb : context.tlb);
    u8* host = access.isAligned() ? tlb.find(access.address, access.bytes, access.needsWrite()) : nullptr;
    if (host != nullptr) {  // An interrupt and its return make about twenty accesses.
        copy(access.isStore ? host : data, access.isStore ? data : host, access.bytes);
    } else if (context.memory->access(access, data) != ir::AccessResult::Done) {
        throw Fault{cpu.pendingFault()};
    }
    if ((cpu.state().dr7 & dr7::kEnables) != 0) {
        watchData(cpu, access.address, access.bytes, access.isStore);
    }
}

u64 readSystem(X86Cpu& cpu, u64 address, unsigned bytes) {
    u64 value = 0;
    accessLinear(cpu, {address, static_cast<u8>(bytes), false, {.otherPrivilege = 1}}, &value);
    return lowBytes(value, bytes);
}

void writeSystem(X86Cpu& cpu, u64 address, unsigned bytes, u64 value) {
    accessLinear(cpu, {address, static_cast<u8>(bytes), true, {.otherPrivilege = 1}}, &value);
}

Stack::Stack(X86Cpu& cpu)
    : Stack(cpu, cpu.state().segments[Ss], cpu.state().gpr[Rsp], cpu.state().cpl, cpu.state().is64Bit()) {}

Stack::Stack(X86Cpu& cpu, const Segment& segment, u64 pointer, unsigned cpl, bool is64Bit, u32 errorCode)
    : cpu_(cpu),
      segment_(segment),
      mask_(lowMask(is64Bit ? 64 : (segment.has(attribute::kBig) ? 32 : 16))),
      pointer_(pointer & mask_),
      isInner_(cpl < 3 && (cpl < cpu.state().cpl || is64Bit != cpu.state().is64Bit())),
      errorCode_(errorCode) {}

[[gnu::flatten]] void Stack::access(unsigned bytes, bool isStore, u64& value) {
    ir::Access access{
        pointer_, static_cast<u8>(bytes), isStore, {.otherPrivilege = isInner_, .tag = access_tag::kStack}};
    if (mask_ != ~u64{0}) {
        require(segment_.allows(pointer_, bytes, isStore),
                {"the stack pointer {:#x} is outside the stack segment, whose limit is {:#x}",
                 {pointer_, segment_.limit}},
                Exception::StackFault, errorCode_);
        access.address = (segment_.base + pointer_) & UINT32_MAX;
    }
    if (!isInner_ && cpu_.state().checksAlignment()) {
        access.mode.alignLog2 = std::countr_zero(bytes);
        access.mode.tag |= access_tag::kChecksUser;
    }
    accessLinear(cpu_, access, &value);
}

void Stack::push(u64 value, unsigned bytes) {
    release(0 - u64{bytes});
    access(bytes, true, value);
}

u64 Stack::pop(unsigned bytes) {
    u64 value = 0;
    access(bytes, false, value);
    release(bytes);
    return lowBytes(value, bytes);
}

void Stack::commit() const {
    State& state = cpu_.state();
    state.segments[Ss] = segment_;
    state.gpr[Rsp] = (mask_ == UINT16_MAX ? state.gpr[Rsp] & ~mask_ : 0) | pointer_;
}

}  // namespace glassbox::x86
