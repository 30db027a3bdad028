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

// While it lasts, memory is reached as by code of that level and width.
class Guise {
public:
    Guise(X86Cpu& cpu, unsigned cpl, bool is64Bit)
        : cpu_(cpu), cpl_(cpu.state().cpl), attributes_(cpu.state().segments[Cs].attributes) {
        become(cpl, attributes_ | (is64Bit ? attribute::kLong : 0));
    }
    Guise(const Guise&) = delete;
    ~Guise() { become(cpl_, attributes_); }

private:
    void become(unsigned cpl, u16 attributes) const {
        cpu_.state().cpl = cpl;
        cpu_.state().segments[Cs].attributes = attributes;
        cpu_.context().memory->refresh();
        cpu_.context().stopRequested = true;
    }

    X86Cpu& cpu_;
    unsigned cpl_;
    u16 attributes_;
};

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
        const bool isWide =
            access.mode.otherPrivilege != 0 && cpu.state().isLongMode() && !cpu.model().hasErrata;
        watchLinear(cpu, isWide ? access.address : cpu.jumpDestination(access.address), access.bytes,
                    access.isStore);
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
      cpl_(cpl),
      errorCode_(errorCode) {}

void Stack::checkRoom(unsigned bytes, bool isStore) const {
    if (mask_ != ~u64{0}) {
        require(segment_.allows(pointer_, bytes, isStore),
                {"the stack pointer {:#x} is outside the stack segment, whose limit is {:#x}",
                 {pointer_, segment_.limit}},
                Exception::StackFault, errorCode_);
    } else if (!cpu_.model().hasErrata) {
        require(cpu_.state().isCanonical(pointer_), {"the address {:#x} is not canonical", {pointer_}},
                Exception::StackFault);
    }
}

[[gnu::flatten]] void Stack::access(u64 pointer, unsigned bytes, bool isStore, bool isImplicit,
                                    u64& value) const {
    ir::Access access{mask_ == ~u64{0} ? pointer : (segment_.base + pointer) & UINT32_MAX,
                      static_cast<u8>(bytes),
                      isStore,
                      {.otherPrivilege = isImplicit, .tag = access_tag::kStack}};
    if (!isImplicit && cpu_.state().checksAlignment()) {
        access.mode.alignLog2 = std::countr_zero(bytes);
        access.mode.tag |= access_tag::kChecksUser;
    }
    accessLinear(cpu_, access, &value);
}

void Stack::push(u64 value, unsigned bytes) {
    release(0 - u64{bytes});
    checkRoom(bytes, true);
    if (cpu_.model().hasErrata) {
        return access(pointer_, bytes, true, isInner_, value);
    }
    pushBytes_ = bytes;
    pushes_.at(pushCount_++) = value;
}

u64 Stack::pop(unsigned bytes) {
    u64 value = 0;
    checkRoom(bytes, false);
    access(pointer_, bytes, false, isInner_, value);
    release(bytes);
    return lowBytes(value, bytes);
}

void Stack::markAccessed(u64 attributesAddress) {
    segment_.attributes |= attribute::kAccessed;
    attributesAddress_ = attributesAddress;
}

void Stack::requireRoom(unsigned pushes, unsigned bytes) const {
    for (Stack lower = *this; pushes > 0; --pushes) {
        lower.release(0 - u64{bytes});
        lower.checkRoom(bytes, true);
    }
}

void Stack::writePushes() const {
    const State& state = cpu_.state();
    const bool is64Bit = mask_ == ~u64{0};
    // Intel SDM vol. 3, 4.6: the pushes are the new code's own. They nearly always fare as the CPU's or the
    // old code's would, but not if AC lifts SMAP, or if a user's addresses grow to 64 bits.
    const bool differs = isInner_ ? (state.systemFlags & rflags::kAc) != 0 && (state.cr4 & cr4::kSmap) != 0
                                  : is64Bit && !state.is64Bit();
    std::optional<Guise> guise;
    if (differs && pushCount_ != 0) [[unlikely]] {
        guise.emplace(cpu_, cpl_, is64Bit);
    }
    for (unsigned index = 0; index < pushCount_; ++index) {
        u64 value = pushes_[index];
        access((pointer_ + u64{pushCount_ - 1 - index} * pushBytes_) & mask_, pushBytes_, true,
               isInner_ && !guise, value);
    }
}

void Stack::flush() {
    writePushes();
    pushCount_ = 0;
}

void Stack::write() const {
    writePushes();
    if (attributesAddress_) {
        writeSystem(cpu_, *attributesAddress_, 1, segment_.attributes);
    }
}

void Stack::commit() const {
    State& state = cpu_.state();
    state.segments[Ss] = segment_;
    state.gpr[Rsp] = (mask_ == UINT16_MAX ? state.gpr[Rsp] & ~mask_ : 0) | pointer_;
}

}  // namespace glassbox::x86
