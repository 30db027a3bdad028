#pragma once

#include "cpu/x86/system/helper.h"
#include "cpu/x86/system/memory.h"

// Intel SDM vol. 3, chapters 3 and 5: descriptors, and the checks on loading a segment from one. Each
// function throws the Fault that it meets, and changes no register unless it says so.
namespace glassbox::x86 {

// Table 3-2. The types with bit 3 set are the 32-bit ones, and in long mode the 64-bit ones.
enum class SystemType : u8 {
    Tss16 = 1,
    Ldt = 2,
    BusyTss16 = 3,
    CallGate16 = 4,
    TaskGate = 5,
    InterruptGate16 = 6,
    TrapGate16 = 7,
    Tss = 9,
    BusyTss = 11,
    CallGate = 12,
    InterruptGate = 14,
    TrapGate = 15,
};
inline constexpr u16 kBusyBit = 2;

inline bool isWideSystemType(const Segment& segment) { return segment.has(8); }

constexpr bool isNull(u16 selector) { return selector < 4; }
constexpr bool isLocal(u16 selector) { return bitSet(selector, 2); }
constexpr unsigned rplOf(u16 selector) { return selector & 3; }
constexpr u32 errorCodeOf(u16 selector) { return selector & ~3U; }

inline DescriptorTable gdtOrLdt(const State& state, bool isLdt) {
    return isLdt ? DescriptorTable{state.ldt.base, state.ldt.limit} : state.gdt;
}

// An entry of a table. As a Segment it has the selector that named it.
struct Descriptor : Segment {
    u64 address = 0;
    u64 low = 0;
    u64 high = 0;  // The second half of a system descriptor in long mode, once it has been read.

    static Descriptor decode(u64 raw, u64 address, u16 selector);
    static Descriptor read(X86Cpu& cpu, u64 address, u16 selector) {
        return decode(readSystem(cpu, address, sizeof(u64)), address, selector);
    }

    bool is(SystemType type) const {
        return isSystem() && (attributes & attribute::kType) == static_cast<u16>(type);
    }
    // Raises the exception, naming the selector, unless the condition holds. The reason's values are the
    // selector, the DPL and `level`.
    void check(bool condition, const char* otherwise, Exception exception = Exception::GeneralProtection,
               unsigned level = 0) const {
        require(condition, {otherwise, {selector, dpl(), level}}, exception, errorCodeOf(selector));
    }
    void checkPresent(Exception exception = Exception::SegmentNotPresent) const {
        check(isPresent(), "the descriptor of selector {:#x} is not present", exception);
    }
    void checkVisible(unsigned cpl, Exception exception = Exception::GeneralProtection) const {
        check(isVisibleAt(cpl),
              "selector {:#x} names a descriptor with DPL {}, out of reach of its RPL or of CPL {}",
              exception, cpl);
    }
    // Whether code at `cpl` may see it through this selector.
    bool isVisibleAt(unsigned cpl) const { return isConforming() || dpl() >= std::max(cpl, rplOf(selector)); }

    u16 gateSelector() const { return bitField(low, 16, 16); }
    u64 gateOffset() const {
        return bitField(low, 0, 16) |
               (isWideSystemType(*this) ? bitField(low, 48, 16) << 16 | high << 32 : 0);
    }
    unsigned gateParameters() const { return bitField(low, 32, 5); }
    unsigned gateStackIndex() const { return bitField(low, 32, 3); }
};

// Empty for a null selector, and for one outside its table.
std::optional<Descriptor> findDescriptor(X86Cpu& cpu, u16 selector);
Descriptor fetchDescriptor(X86Cpu& cpu, u16 selector, Exception violation = Exception::GeneralProtection);
// The same for a selector that may not name the LDT.
Descriptor fetchGlobalDescriptor(X86Cpu& cpu, u16 selector,
                                 Exception violation = Exception::GeneralProtection);
// Reads and checks the rest of a system descriptor of the GDT or LDT, in the modes where it has 16 bytes.
void fetchUpperHalf(X86Cpu& cpu, Descriptor& descriptor);
// Changes the attributes, in the table too.
void setTypeBits(X86Cpu& cpu, Descriptor& descriptor, u16 bits, bool value);

// What a segment register holds after a load of `selector`.
Segment realSegment(const Segment& old, u16 selector);
Segment virtual8086Segment(u16 selector);
Segment nullSegment(const Segment& old, u16 selector);
Segment dataSegment(X86Cpu& cpu, SegmentId id, u16 selector,
                    Exception violation = Exception::GeneralProtection);
Segment stackSegment(X86Cpu& cpu, u16 selector, unsigned cpl, bool is64Bit,
                     Exception violation = Exception::GeneralProtection);
// The stack that a far transfer switches to. Running off it raises #SS with `errorCode`.
Stack newStack(X86Cpu& cpu, u16 selector, u64 pointer, unsigned cpl, bool is64Bit,
               Exception violation = Exception::GeneralProtection, u32 errorCode = 0);
Segment localTable(X86Cpu& cpu, u16 selector, Exception violation, Exception absence);

// Checks that the descriptor is of present code that can run at `cpl`.
void checkCode(const X86Cpu& cpu, const Descriptor& code, unsigned cpl,
               Exception violation = Exception::GeneralProtection);
// The code that a call, interrupt or trap gate leads to. Only if `mayGoInward` can it be more privileged.
Descriptor fetchGateTarget(X86Cpu& cpu, const Descriptor& gate, bool mayGoInward);
// The stack that the TSS gives for an inner level, outside long mode.
Stack innerStack(X86Cpu& cpu, unsigned cpl);
// The same in long mode: RSPn if `stackIndex` is 0, and else that entry of the IST.
u64 longStackPointer(X86Cpu& cpu, unsigned cpl, unsigned stackIndex = 0);

// Raises #GP if code in that segment cannot be at `ip`.
void checkTarget(const State& state, const Segment& code, u64 ip);
// The last step of a far transfer: checks `ip`, then writes the stack, if one is given, and loads it, CS and
// the CPL. Returns the linear address.
u64 enterCode(X86Cpu& cpu, Descriptor code, unsigned cpl, u64 ip, const Stack* stack);
// The same in real or virtual-8086 mode.
u64 enterRealCode(X86Cpu& cpu, u16 selector, u64 ip, const Stack* stack);

}  // namespace glassbox::x86
