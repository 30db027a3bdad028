#include "cpu/x86/system/control.h"

#include "cpu/x86/system/descriptor.h"
#include "cpu/x86/system/physical.h"
#include "cpu/x86/system/special_moves.h"
#include "cpu/x86/tables.h"
#include "cpu/x86/walk.h"

namespace glassbox::x86 {
namespace {

constexpr u64 kPcidBits = 0xfff;
constexpr unsigned kCr8Shift = 4;

struct Cr4Bit {
    u64 bit;
    Feature feature;
};

constexpr std::array kCr4Bits{
    Cr4Bit{cr4::kTsd, Feature::Tsc},
    Cr4Bit{cr4::kDe, Feature::DebugExtensions},
    Cr4Bit{cr4::kPse, Feature::Pse},
    Cr4Bit{cr4::kPae, Feature::Pae},
    Cr4Bit{cr4::kMce, Feature::Mce},
    Cr4Bit{cr4::kPge, Feature::Pge},
    Cr4Bit{cr4::kOsFxsr, Feature::Fxsr},
    Cr4Bit{cr4::kOsXmmExcpt, Feature::Sse},
    Cr4Bit{cr4::kUmip, Feature::Umip},
    Cr4Bit{cr4::kFsGsBase, Feature::FsGsBase},
    Cr4Bit{cr4::kPcide, Feature::Pcid},
    Cr4Bit{cr4::kOsXsave, Feature::Xsave},
    Cr4Bit{cr4::kSmep, Feature::Smep},
    Cr4Bit{cr4::kSmap, Feature::Smap},
    Cr4Bit{cr4::kVme | cr4::kPvi, Feature::Vme},
    Cr4Bit{cr4::kLa57, Feature::La57},
    Cr4Bit{cr4::kPke, Feature::Pku},
    Cr4Bit{cr4::kPks, Feature::Pks},
};

// Intel SDM vol. 3, 4.4.1. It takes the values that the registers are about to have.
void loadPdptesIfUsed(X86Cpu& cpu, u64 newCr0, u64 newCr3, u64 newCr4) {
    if ((newCr0 & cr0::kPg) == 0 || (newCr4 & cr4::kPae) == 0 || (cpu.state().efer & efer::kLme) != 0 ||
        cpu.state().svm.usesNestedPaging()) {
        return;
    }
    const std::array pointers = readPdptes(cpu, newCr3);
    for (const u64 pointer : pointers) {
        require(reservedBitsOfPdpte(cpu.model(), pointer) == 0,
                {"the PDPTE {:#x} has the reserved bits {:#x} set",
                 {pointer, reservedBitsOfPdpte(cpu.model(), pointer)}});
    }
    cpu.state().pdptes = pointers;
}

void writeCr0(X86Cpu& cpu, u64 value) {
    using namespace cr0;
    State& state = cpu.state();
    requireReservedClear("CR0", value, ~u64{UINT32_MAX});
    require((value & (kPg | kPe)) != kPg, {"CR0.PG cannot be set while CR0.PE is clear"});
    require((value & (kNw | kCd)) != kNw, {"CR0.NW cannot be set while CR0.CD is clear"});
    value = (value & kStoredCr0) | kEt;
    const bool isLong = (value & kPg) != 0 && (state.efer & efer::kLme) != 0;
    if (isLong && !state.isLongMode()) {
        require((state.cr4 & cr4::kPae) != 0, {"long mode needs CR4.PAE, which is clear"});
        require(!state.segments[Cs].has(attribute::kLong) && isWideSystemType(state.task),
                {"long mode cannot begin while CS.L is set, or with a 16-bit TSS"});
    }
    require(isLong || (!state.is64Bit() && (state.cr4 & cr4::kPcide) == 0),
            {"paging cannot end in 64-bit code, or while CR4.PCIDE is set"});
    if (((value ^ state.cr0) & (kPg | kCd | kNw)) != 0) {
        loadPdptesIfUsed(cpu, value, state.cr3, state.cr4);
    }
    if (((value ^ state.cr0) & kPg) != 0) {
        cpu.noteInvalidation({});
    }
    state.cr0 = value;
    state.efer = isLong ? state.efer | efer::kLma : state.efer & ~efer::kLma;
}

void writeCr4(X86Cpu& cpu, u64 value) {
    using namespace cr4;
    State& state = cpu.state();
    const u64 changes = value ^ state.cr4;
    requireReservedClear("CR4", value, ~supportedCr4(cpu.model()));
    require((value & kPae) != 0 || !state.isLongMode(), {"CR4.PAE cannot be cleared in long mode"});
    require((changes & kLa57) == 0 || !state.isLongMode(), {"CR4.LA57 cannot change in long mode"});
    require((changes & value & kPcide) == 0 || (state.isLongMode() && (state.cr3 & kPcidBits) == 0),
            {"CR4.PCIDE needs long mode, and the low 12 bits of CR3 clear"});
    if ((changes & (kPae | kPge | kPse | kSmep)) != 0) {
        loadPdptesIfUsed(cpu, state.cr0, state.cr3, value);
    }
    state.cr4 = value;
    if ((changes & (kPae | kPge | kPse | kSmep | kPcide)) != 0) {  // Intel SDM vol. 3, 4.10.4.1.
        cpu.noteTlbContext();
        cpu.noteInvalidation({});
    }
}

u64 readControl(X86Cpu& cpu, unsigned number) {
    const State& state = cpu.state();
    switch (number) {
        case 0: return state.cr0;
        case 2: return state.cr2;
        case 3: return state.cr3;
        case 4: return state.cr4;
        default:
            if (state.svm.masksVirtually()) {
                return state.svm.virtualPriority();
            }
            return cpu.apic() != nullptr ? cpu.apic()->taskPriority() >> kCr8Shift : 0;
    }
}

void writeControl(X86Cpu& cpu, unsigned number, u64 value) {
    switch (number) {
        case 0: return writeCr0(cpu, value);
        case 2: cpu.state().cr2 = value; return;
        case 3: return writeCr3(cpu, value);
        case 4: return writeCr4(cpu, value);
        default:
            requireReservedClear("CR8", value, ~u64{UINT8_MAX >> kCr8Shift});
            if (cpu.state().svm.isGuest) {
                cpu.state().svm.setVirtualPriority(value);
            }
            if (cpu.apic() != nullptr && !cpu.state().svm.masksVirtually()) {
                cpu.apic()->setTaskPriority(value << kCr8Shift);
            }
    }
}

u64 readStatusWord(X86Cpu& cpu) {
    checkUmip(cpu.state());
    return cpu.state().cr0;
}

// It cannot leave protected mode.
void writeStatusWord(X86Cpu& cpu, u64 value) {
    constexpr u64 kClearable = cr0::kMp | cr0::kEm | cr0::kTs;
    cpu.state().cr0 = (cpu.state().cr0 & ~kClearable) | (value & (kClearable | cr0::kPe));
}

void clearTaskSwitched(X86Cpu& cpu) { cpu.state().cr0 &= ~cr0::kTs; }

void requireExtended(const State& state, u32 number, u32 count) {
    require((state.cr4 & cr4::kOsXsave) != 0, {"CR4.OSXSAVE is clear"}, Exception::InvalidOpcode);
    require(number < count, {"there is no XCR{}", {number}});
}

// The second has the components that are in use, as all are taken to be.
u64 readExtended(X86Cpu& cpu, u32 number) {
    requireExtended(cpu.state(), number, cpu.model().has(Feature::Xgetbv1) ? 2 : 1);
    return cpu.state().xcr0;
}

void writeExtended(X86Cpu& cpu, u32 number, u64 value) {
    using namespace xcr0;
    requireExtended(cpu.state(), number, 1);
    requireKernel(cpu.state());
    requireReservedClear("XCR0", value, ~supportedXcr0(cpu.model()));
    require((value & kX87) != 0 && (value & (kSse | kAvx)) != kAvx,
            {"XCR0 must have the x87 bit, and SSE if it has AVX"});
    cpu.state().xcr0 = value;
}

void invalidateByType(X86Cpu& cpu, u64 type, u64 context, u64 address) {
    enum : u64 { OneAddress, OneContext, Everything, AllButGlobal };
    require(type <= AllButGlobal && context <= kPcidBits,
            {"there is no type {}, or no PCID {:#x}", {type, context}});
    require(type > OneContext || context == 0 || (cpu.state().cr4 & cr4::kPcide) != 0,
            {"it names a PCID while CR4.PCIDE is clear"});
    requireCanonical(cpu.model(), type == OneAddress ? address : 0);
    cpu.noteInvalidation({.address = type == OneAddress ? std::optional{address} : std::nullopt,
                          .tag = type <= OneContext ? std::optional<u32>{context} : std::nullopt,
                          .sparesGlobal = type != Everything});
}

void invalidateAddress(X86Cpu& cpu, u64 address) {
    cpu.noteInvalidation({.address = cpu.jumpDestination(address), .tag = cpu.tlbContext().tag});
}

u64 readKeys(ir::Context& context, u64, u64, u64) {
    return static_cast<X86Cpu&>(emu::Cpu::ownerOf(context)).state().pkru;
}

// Returns whether they have changed.
bool writeKeys(X86Cpu& cpu, u32 value) { return std::exchange(cpu.state().pkru, value) != value; }

constexpr ir::Helper kReadKeys{"read_pkru", readKeys, {}, {}, false, true, true};
constexpr ir::Helper kWriteKeys{"write_pkru", asHelper<writeKeys>, {}, {}, false};
constexpr ir::Helper kReadControl{"read_control_register", asHelper<readControl>, {}, {}, false};
constexpr ir::Helper kWriteControl{"write_control_register", asHelper<writeControl>};
constexpr ir::Helper kReadStatusWord{"read_status_word", asHelper<readStatusWord>, {}, {}};
constexpr ir::Helper kWriteStatusWord{"write_status_word", asHelper<writeStatusWord>, {}, {}, false};
constexpr ir::Helper kClearTaskSwitched{"clear_task_switched", asHelper<clearTaskSwitched>, {}, {}, false};
constexpr ir::Helper kReadExtended{"read_xcr", asHelper<readExtended>, {}, {}};
constexpr ir::Helper kWriteExtended{"write_xcr", asHelper<writeExtended>, {}, {}};
constexpr ir::Helper kInvalidateByType{"invpcid", asHelper<invalidateByType>, {}, {}};
constexpr ir::Helper kInvalidateAddress{"invlpg", asHelper<invalidateAddress>, {}, {}, false};

void storeStatusWord(Translator& t) { t.write(0, t.trunc(t.sizeOf(0), t.invoke(kReadStatusWord))); }

void loadStatusWord(Translator& t) {
    if (t.requireKernel()) {
        t.invoke(kWriteStatusWord, t.read(0, I16));
        t.flow().leave();
    }
}

void clearTs(Translator& t) {
    if (t.requireKernel()) {
        t.invoke(kClearTaskSwitched);
        t.flow().leave();
    }
}

void getExtended(Translator& t) { t.setEdxEax(t.invoke(kReadExtended, t.gpr(Rcx))); }

void setExtended(Translator& t) {
    const Value value = t.edxEax();
    t.invoke(kWriteExtended, t.gpr(Rcx), value);
    t.flow().leave();
}

void admitKeys(Translator& t, Value mustBeZero) {
    t.raiseIf(t.isZero(t.bitAnd(t.get(slot::Cr4), cr4::kPke)), Exception::InvalidOpcode, Cause::WrongMode);
    t.raiseIf(t.isNonzero(mustBeZero), Exception::GeneralProtection);
}

void getKeys(Translator& t) {
    admitKeys(t, t.gpr(Rcx, I32));
    t.setEdxEax(t.invoke(kReadKeys));
}

void setKeys(Translator& t) {
    admitKeys(t, t.bitOr(t.gpr(Rcx, I32), t.gpr(Rdx, I32)));
    t.flow().leaveIf(t.isNonzero(t.invoke(kWriteKeys, t.gpr(Rax, I32))));
}

void invalidateContext(Translator& t) {
    if (t.requireKernel()) {
        Address operand = t.address(1);
        if (t.addressSize() == I16 && !t.model().hasErrata) {
            operand.offset = t.zext(I32, operand.offset);  // It is one operand, which does not wrap.
        }
        const Value context = t.load(I64, operand);
        const Value address = t.load(I64, t.displaced(operand, 8));
        t.invoke(kInvalidateByType, t.read(0), context, address);
    }
}

void invalidatePage(Translator& t) {
    if (t.requireKernel()) {
        t.invoke(kInvalidateAddress, t.uncheckedLinear(t.address(0)));
    }
}

void invalidateNothing(Translator& t) { t.requireKernel(); }

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_SMSW, storeStatusWord},
    Row{ZYDIS_MNEMONIC_LMSW, loadStatusWord},
    Row{ZYDIS_MNEMONIC_CLTS, clearTs},
    Row{ZYDIS_MNEMONIC_XGETBV, getExtended},
    Row{ZYDIS_MNEMONIC_XSETBV, setExtended},
    Row{ZYDIS_MNEMONIC_RDPKRU, getKeys},
    Row{ZYDIS_MNEMONIC_WRPKRU, setKeys},
    Row{ZYDIS_MNEMONIC_INVPCID, invalidateContext},
    Row{ZYDIS_MNEMONIC_INVLPG, invalidatePage},
    Row{ZYDIS_MNEMONIC_INVD, invalidateNothing},
    Row{ZYDIS_MNEMONIC_WBINVD, invalidateNothing},
};

}  // namespace

u64 supportedCr4(const Model& model) {
    u64 bits = cr4::kPce;
    for (const Cr4Bit& each : kCr4Bits) {
        bits |= model.has(each.feature) ? each.bit : 0;
    }
    return bits;
}

u64 supportedXcr0(const Model& model) {
    return xcr0::kX87 | xcr0::kSse | (model.has(Feature::Avx) ? xcr0::kAvx : 0) |
           (model.has(Feature::Pku) ? xcr0::kPkru : 0);
}

u64 supportedEfer(const Model& model) {
    using enum Feature;
    return (model.has(Syscall) ? efer::kSce : 0) | (model.has(Nx) ? efer::kNxe : 0) |
           (model.has(LongMode) ? efer::kLme | efer::kLma : 0) | (model.has(Svm) ? efer::kSvme : 0);
}

std::array<u64, 4> readPdptes(const X86Cpu& cpu, u64 cr3) {
    std::array<u64, 4> pointers{};
    readPhysical(cpu, cr3 & 0xffff'ffe0, bytesOf(pointers));
    return pointers;
}

void writeCr3(X86Cpu& cpu, u64 value) {
    State& state = cpu.state();
    const bool keepsTlb = (state.cr4 & cr4::kPcide) != 0 && bitSet(value, 63);
    if (keepsTlb) {
        value &= lowMask(63);
    }
    requireReservedClear("CR3", value, ~lowMask(cpu.model().physicalAddressBits()));
    loadPdptesIfUsed(cpu, state.cr0, value, state.cr4);
    const bool isSwitch = std::exchange(state.cr3, value) != value;
    cpu.noteTlbContext();
    if (!keepsTlb) {
        cpu.noteInvalidation({.tag = cpu.tlbContext().tag, .sparesGlobal = true, .isIncidental = isSwitch});
    }
}

void loadOperatingMode(X86Cpu& cpu, const OperatingMode& mode) {
    State& state = cpu.state();
    const bool isLong = (mode.efer & efer::kLme) != 0 && (mode.cr0 & cr0::kPg) != 0;
    state.cr0 = (mode.cr0 & kStoredCr0) | cr0::kEt;
    state.cr4 = mode.cr4;
    state.efer = (mode.efer & ~efer::kLma) | (isLong ? efer::kLma : 0);
    state.cpl = state.usesDescriptors() ? mode.cpl % 4 : (state.operation() == Operation::Real ? 0 : 3);
    try {
        loadPdptesIfUsed(cpu, state.cr0, state.cr3, state.cr4);
    } catch (const Fault&) {
        state.pdptes = {};
    }
    cpu.noteTlbContext();
    cpu.noteInvalidation({});
}

void checkUmip(const State& state) {
    require(state.cpl == 0 || (state.cr4 & cr4::kUmip) == 0, {"CR4.UMIP keeps it for CPL 0"});
}

void moveFromControlRegister(Translator& t) {
    if (t.requireKernel()) {
        t.write(0, t.trunc(t.sizeOf(0), t.invoke(kReadControl, t.number(t.registerNumber(1)))));
    }
}

void moveToControlRegister(Translator& t) {
    if (t.requireKernel()) {
        const Value value = t.read(1);
        t.invoke(kWriteControl, t.number(t.registerNumber(0)), value);
        t.flow().leave();
    }
}

Rows controlRows() { return kRows; }

}  // namespace glassbox::x86
