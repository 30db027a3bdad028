#pragma once

#include <array>

#include "cpu/arm/control_bits.h"
#include "cpu/arm/processor_mode.h"
#include "ir/context.h"

namespace glassbox::arm {

inline constexpr unsigned kBreakpoints = 6;
inline constexpr unsigned kContextBreakpoints = 2;  // The last ones can match CONTEXTIDR too.
inline constexpr unsigned kWatchpoints = 4;

using VectorRegister = std::array<u64, 2>;

// A CPU's registers. It lives in ir::Context::state. An AArch32 register is kept in the AArch64 one that the
// architecture maps it to, except that a mode's own R8 to R14 and SPSR change places with the usual ones for
// as long as it is current.
struct State {
    std::array<u64, 31> x;
    u64 sp;  // The one that PSTATE selects.
    bool n, z, c, v;
    u32 floatFlags;   // FPSR's cumulative exception bits.
    u64 daif;         // In bits 9 to 6, as in SPSR.
    u64 raisedLines;  // The IRQ and FIQ inputs, each at the bit of `daif` that masks it.
    u64 otherSp;      // The one that PSTATE does not select.
    u64 exclusiveAddress;
    bool exclusiveHeld;
    bool eventRegistered;
    bool usesPrefetch;  // See Prefetch. Each context synchronisation event clears it.

    bool aarch32;  // PSTATE.nRW. In AArch64, the next five are zero.
    bool thumb;
    bool bigEndian;
    bool q;
    u8 itState;
    u32 ge;                                             // 0xff in each byte whose GE bit is set.
    ProcessorMode processorMode = ProcessorMode::User;  // It stays so in AArch64.
    bool el1IsAarch32;                                  // Fixed by the model.

    u8 el;
    bool usesSpEl1;       // PSTATE.SP. In AArch32, it says that the mode has an SPSR.
    bool illegalState;    // PSTATE.IL
    bool softwareStep;    // PSTATE.SS
    u32 steppedSyndrome;  // What a software step exception will say of the instruction just stepped.

    alignas(16) std::array<VectorRegister, 32> vectors;
    VectorRegister saturated;  // FPSR.QC is set if any bit here is.
    u64 fpcr;
    // FPSCR.NZCV, in bits 31 to 28. A comparison writes fpsr::kFlagsInOrder in their place, and leaves an
    // ir::Order, which a branch can test as it is.
    u32 fpscrFlags;
    u32 floatOrder;

    u64 elr, spsr, esr, far, vbar;
    u64 tpidrEl0, tpidrroEl0, tpidrEl1, contextidr;
    u64 sctlr, cpacr, csselr, cntkctl, cntfrq;
    u64 ttbr0, ttbr1, tcr, mair, par;
    u64 dacr, ifsr, fpexc;
    std::array<u64, kBankedSpsrs> bankedSpsrs;

    u64 mdscr, mdccint, osLock, osdlr, dbgprcr, dbgclaim;
    std::array<u64, kBreakpoints> dbgbvr, dbgbcr;
    std::array<u64, kWatchpoints> dbgwvr, dbgwcr;

    // PSTATE as SPSR holds it. setPstate() ignores the mode bits that no implemented mode has.
    u64 pstate() const;
    void setPstate(u64 value);
    u64 nzcv() const;
    void setNzcv(u64 value);
    u64 fpsr() const;
    void setFpsr(u64 value);
    void selectStackPointer(bool spEl1);

    // AArch32.
    u64 apsr() const;
    void setApsr(u64 value);
    u64 fpscr() const { return fpsr() | fpcr; }
    u64 wrapped(u64 address) const { return aarch32 ? static_cast<u32>(address) : address; }
    u64 vectorBase() const { return (sctlr & sctlr::kV) != 0 ? 0xffff0000 : vbar; }
    bool hasMode(u64 modeBits) const;
    void enterMode(ProcessorMode mode);
    // Where a mode's register is now, whichever mode is current. User and System have no SPSR.
    u64& registerOf(ProcessorMode mode, unsigned number) { return x[placeOf(mode, number, processorMode)]; }
    u64& spsrOf(ProcessorMode mode);
};
static_assert(sizeof(State) <= ir::Context::kStateBytes);

// The parts of State that IR reads and writes.
namespace slot {
enum : ir::SlotId {
    X0,
    Sp = X0 + 31,
    N,
    Z,
    C,
    V,
    FloatFlags,  // i32
    Saturated,   // i64x2
    V0,          // i64x2
    EventRegistered = V0 + 32,
    Fpcr,
    Daif,
    RaisedLines,
    OtherSp,
    Elr,
    Spsr,
    Esr,
    Far,
    Vbar,
    TpidrEl0,
    TpidrroEl0,
    TpidrEl1,
    Sctlr,
    Ttbr0,
    Ttbr1,
    Mdscr,
    Cntkctl,
    Q,           // i1
    Ge,          // i32
    Thumb,       // i1
    ItState,     // i8
    FpscrFlags,  // i32
    FloatOrder,  // i32
    Fpexc,
    Dacr,
    BigEndian,     // i1
    UsesPrefetch,  // i1
    BankedSpsr0,
    Dbgbvr0 = BankedSpsr0 + kBankedSpsrs,
    Dbgwvr0 = Dbgbvr0 + kBreakpoints,
    Count = Dbgwvr0 + kWatchpoints,
};
}  // namespace slot

ir::StateLayout makeStateLayout();

}  // namespace glassbox::arm
