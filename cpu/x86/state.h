#pragma once

#include <array>

#include "cpu/x86/control_bits.h"
#include "cpu/x86/mode.h"
#include "cpu/x86/simd/state.h"
#include "cpu/x86/svm/state.h"
#include "ir/context.h"

namespace glassbox::x86 {

inline constexpr unsigned kBreakpointCount = 4;
inline constexpr unsigned kVariableMtrrCount = 8;
inline constexpr unsigned kMachineCheckBanks = 10;

// The first general registers, as the DWARF of the 64-bit ABI numbers them. The rest keep their own numbers.
inline constexpr std::array<unsigned, 8> kDwarfOrder64{Rax, Rdx, Rcx, Rbx, Rsi, Rdi, Rbp, Rsp};

struct DescriptorTable {
    u64 base = 0;
    u64 limit = 0;
};

// The model-specific registers that are plain storage.
struct Msrs {
    u64 star, lstar, cstar, fmask;
    u64 sysenterCs, sysenterEsp, sysenterEip;
    u64 tscAux, pat, miscEnable, featureControl, debugControl;
    u64 mtrrDefaultType, mtrrFixed64k;
    std::array<u64, 2> mtrrFixed16k;
    std::array<u64, 8> mtrrFixed4k;
    std::array<u64, 2 * kVariableMtrrCount> mtrrVariable;
    u64 mcgStatus, mcgControl;
    std::array<u64, 4 * kMachineCheckBanks> mcBanks;
    u64 amdHardwareConfig, amdNorthbridgeConfig;
};

// System-management mode.
struct SmmState {
    static constexpr u32 kFirstBase = 0x3'0000;

    u32 base = kFirstBase;
    bool isActive = false;
    bool hasLeftGuest = false;
    bool wasNmiBlocked = false;

    void visitState(emu::StateVisitor& v) {
        v("base", base)("is_active", isActive)("has_left_guest", hasLeftGuest)("was_nmi_blocked",
                                                                               wasNmiBlocked);
    }
};

// A CPU's registers, but for the instruction pointer. It lives in ir::Context::state.
struct State {
    std::array<u64, kGprCount> gpr;
    bool cf, pf, af, zf, sf, of;
    u8 cpl;
    bool mustLeave;   // From a far transfer's helper to the rest of its instruction. It is no register.
    u32 systemFlags;  // The bits of rflags::kSystem.
    u32 raisedLines;  // INTR, at the bit of the flag that enables it.
    u64 stiShadow;    // The linear address after the latest STI, or all ones if that casts no shadow.
    u64 kernelGsBase;
    std::array<Segment, kSegmentCount> segments;
    bool isRepeating;       // The latest step was an iteration of a REP instruction, and not its last.
    bool ignoresX87Errors;  // IGNNE#
    SimdState simd;

    Segment ldt, task;
    DescriptorTable gdt, idt;
    u64 cr0, cr2, cr3, cr4, efer, xcr0;
    std::array<u64, 4> pdptes;  // As PAE paging cached them.
    std::array<u64, kBreakpointCount> breakpoints;
    u64 dr6, dr7;
    u64 tscOffset;
    Msrs msrs;
    u64 pkru, pkrs;  // The rights of each protection key, for user pages and for the kernel's.
    u64 amdDecoderConfig;
    SmmState smm;
    svm::State svm;

    // Without RF, which X86Cpu keeps.
    u32 flags() const;
    void setFlags(u32 value);
    unsigned iopl() const { return bitField(systemFlags, rflags::kIoplShift, 2); }

    bool isLongMode() const { return (efer & efer::kLma) != 0; }
    bool is64Bit() const { return isLongMode() && segments[Cs].has(attribute::kLong); }
    Operation operation() const {
        if (isLongMode()) {
            return Operation::Long;
        }
        if ((cr0 & cr0::kPe) == 0) {
            return Operation::Real;
        }
        return (systemFlags & rflags::kVm) != 0 ? Operation::Virtual8086 : Operation::Protected;
    }
    unsigned linearAddressBits() const { return (cr4 & cr4::kLa57) != 0 ? 57 : 48; }
    bool isCanonical(u64 address) const {
        return static_cast<u64>(signExtend(address, linearAddressBits())) == address;
    }
    bool usesDescriptors() const { return Mode{.operation = operation()}.usesDescriptors(); }
    bool checksAlignment() const {
        return cpl == 3 && (systemFlags & rflags::kAc) != 0 && (cr0 & cr0::kAm) != 0;
    }
    Mode mode() const;
    // All of the mode and of the address spaces that a far transfer can change, unless it switches tasks.
    u64 footing() const;
};
static_assert(sizeof(State) <= ir::Context::kStateBytes);

ir::StateLayout makeStateLayout();

}  // namespace glassbox::x86
