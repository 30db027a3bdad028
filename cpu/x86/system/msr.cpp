#include "cpu/x86/system/msr.h"

#include <algorithm>

#include "cpu/x86/system/control.h"
#include "cpu/x86/system/helper.h"
#include "ir/page.h"

namespace glassbox::x86 {
namespace {

using enum Feature;

// Whether a write may store the value.
using Check = bool (*)(const X86Cpu& cpu, u32 index, u64 value);

bool anything(const X86Cpu&, u32, u64) { return true; }
bool nothing(const X86Cpu&, u32, u64) { return false; }
bool canonical(const X86Cpu& cpu, u32, u64 value) { return cpu.model().isCanonical(value); }

template <u64 kMask>
bool within(const X86Cpu&, u32, u64 value) {
    return (value & ~kMask) == 0;
}

// `valid` has a bit for each memory type that a byte may hold.
bool holdsMemoryTypes(u64 value, unsigned valid) {
    return std::ranges::all_of(std::bit_cast<std::array<u8, 8>>(value),
                               [=](u8 type) { return type < 8 && bitSet(valid, type); });
}

bool patTypes(const X86Cpu&, u32, u64 value) { return isValidPat(value); }
bool mtrrTypes(const X86Cpu&, u32, u64 value) { return holdsMemoryTypes(value, 0b0111'0011); }

bool defaultMtrr(const X86Cpu& cpu, u32 index, u64 value) {
    return (value & ~0xcff) == 0 && mtrrTypes(cpu, index, value & UINT8_MAX);
}

// A base, and then a mask.
bool variableMtrr(const X86Cpu& cpu, u32 index, u64 value) {
    const u64 reserved = ~lowMask(cpu.model().physicalAddressBits()) | (index % 2 == 0 ? 0xf00 : 0x7ff);
    return (value & reserved) == 0 && mtrrTypes(cpu, index, value & UINT8_MAX);
}

// With no VMX or SMX to enable, only the lock is left.
bool featureControl(const X86Cpu& cpu, u32, u64 value) {
    return cpu.state().msrs.featureControl == 0 && value <= 1;
}

// The second register of a bank is its status, which software may only clear.
bool machineCheckBank(const X86Cpu& cpu, u32 index, u64 value) {
    return index % 4 != 1 || value == 0 || cpu.model().vendor == Vendor::Amd;
}

bool pageAddress(const X86Cpu& cpu, u32, u64 value) {
    return value % ir::kPageSize == 0 && value >> cpu.model().physicalAddressBits() == 0;
}

// AMD APM vol. 2, 15.30.1.
bool svmControl(const X86Cpu& cpu, u32, u64 value) {
    return value < 2 * svm::kDisabled &&
           ((value & svm::kDisabled) == 0 || (cpu.state().efer & efer::kSvme) == 0);
}

struct MsrRow {
    u32 first;
    u32 count;
    Feature feature;
    Check allows;
    std::optional<std::size_t> offset;  // In State. Without one, writes are ignored and reads give `fixed`.
    u64 fixed = 0;
    std::optional<Vendor> vendor;
    bool isLostToErrata = false;
};

constexpr std::size_t baseOf(SegmentId id) {
    return offsetof(State, segments) + id * sizeof(Segment) + offsetof(Segment, base);
}

constexpr u32 kTscAuxMsr = 0xc000'0103, kSvmControlMsr = 0xc001'0114;
constexpr u32 kSysenterCsMsr = 0x174, kSysenterEspMsr = 0x175, kSysenterEipMsr = 0x176;

constexpr u64 kMtrrCapabilities = 0x500 | kVariableMtrrCount;          // Fixed ranges and write combining.
constexpr u64 kMachineCheckCapabilities = 0x100 | kMachineCheckBanks;  // MCG_CTL is present.
constexpr u64 kBusRatio = X86Cpu::kTscFrequency / 100'000'000 << 8;
// Nothing is speculated, so each bit that says "not affected" is set.
constexpr u64 kImmunities = 0x0510'e179;

#define STORED(field) offsetof(State, field)
// clang-format off
constexpr std::array kMsrs{
    MsrRow{0x0,        2,  Mce,      anything,           {}, 0, {}, true},                      // P5_MC_ADDR, P5_MC_TYPE
    MsrRow{0x17,       1,  Msr,      nothing,            {}, 0, Vendor::Intel},                 // PLATFORM_ID
    MsrRow{0x2a,       1,  Msr,      anything,           {}, 0, {}, true},                      // EBL_CR_POWERON
    MsrRow{0x3a,       1,  Msr,      featureControl,     STORED(msrs.featureControl), 0, Vendor::Intel},
    MsrRow{0x79,       1,  Msr,      anything,           {}, 0, Vendor::Intel, true},           // BIOS_UPDT_TRIG
    MsrRow{0x8b,       1,  Msr,      anything,           {}, u64{1} << 32},                     // BIOS_SIGN_ID
    MsrRow{0xce,       1,  Msr,      nothing,            {}, kBusRatio, Vendor::Intel},         // PLATFORM_INFO
    MsrRow{0xfe,       1,  Mtrr,     nothing,            {}, kMtrrCapabilities},
    MsrRow{0x10a,      1,  ArchCapabilities, nothing,    {}, kImmunities},
    MsrRow{kSysenterCsMsr,  1,  Sysenter, anything,           STORED(msrs.sysenterCs)},
    MsrRow{kSysenterEspMsr, 1,  Sysenter, canonical,          STORED(msrs.sysenterEsp)},
    MsrRow{kSysenterEipMsr, 1,  Sysenter, canonical,          STORED(msrs.sysenterEip)},
    MsrRow{0x179,      1,  Mca,      nothing,            {}, kMachineCheckCapabilities},
    MsrRow{0x17a,      1,  Mca,      within<7>,          STORED(msrs.mcgStatus)},
    MsrRow{0x17b,      1,  Mca,      anything,           STORED(msrs.mcgControl)},
    MsrRow{0x1a0,      1,  Msr,      anything,           STORED(msrs.miscEnable), 0, Vendor::Intel},
    MsrRow{0x1d9,      1,  Msr,      within<debugctl::kLbr | debugctl::kBtf>, STORED(msrs.debugControl)},
    MsrRow{0x200,      2 * kVariableMtrrCount, Mtrr, variableMtrr, STORED(msrs.mtrrVariable)},
    MsrRow{0x250,      1,  Mtrr,     mtrrTypes,          STORED(msrs.mtrrFixed64k)},
    MsrRow{0x258,      2,  Mtrr,     mtrrTypes,          STORED(msrs.mtrrFixed16k)},
    MsrRow{0x268,      8,  Mtrr,     mtrrTypes,          STORED(msrs.mtrrFixed4k)},
    MsrRow{0x277,      1,  Pat,      patTypes,           STORED(msrs.pat)},
    MsrRow{0x2ff,      1,  Mtrr,     defaultMtrr,        STORED(msrs.mtrrDefaultType)},
    MsrRow{0x400,      4 * kMachineCheckBanks, Mca, machineCheckBank, STORED(msrs.mcBanks)},
    MsrRow{0x6e1,      1,  Pks,      within<UINT32_MAX>, STORED(pkrs)},
    MsrRow{0xda0,      1,  Xsaves,   within<0>,          {}},                                   // XSS
    MsrRow{0xc0000081, 1,  Syscall,  anything,           STORED(msrs.star)},
    MsrRow{0xc0000082, 1,  LongMode, canonical,          STORED(msrs.lstar)},
    MsrRow{0xc0000083, 1,  LongMode, canonical,          STORED(msrs.cstar)},
    MsrRow{0xc0000084, 1,  LongMode, within<UINT32_MAX>, STORED(msrs.fmask)},
    MsrRow{0xc0000100, 1,  LongMode, canonical,          baseOf(Fs)},
    MsrRow{0xc0000101, 1,  LongMode, canonical,          baseOf(Gs)},
    MsrRow{0xc0000102, 1,  LongMode, canonical,          STORED(kernelGsBase)},
    MsrRow{kTscAuxMsr, 1,  Rdtscp,   within<UINT32_MAX>, STORED(msrs.tscAux)},
    MsrRow{0xc0010000, 8,  Msr,      anything,           {}, 0, Vendor::Amd},                   // PERF_CTL, PERF_CTR
    MsrRow{0xc0010010, 1,  Msr,      anything,           {}, 0, Vendor::Amd},                   // SYSCFG
    MsrRow{0xc0010015, 1,  Msr,      anything,           STORED(msrs.amdHardwareConfig), 0, Vendor::Amd},
    MsrRow{0xc001001f, 1,  Msr,      anything,           STORED(msrs.amdNorthbridgeConfig), 0, Vendor::Amd},
    MsrRow{0xc0010044, 5,  Mca,      anything,           {}, 0, Vendor::Amd, true},             // MCi_CTL_MASK
    MsrRow{0xc0010055, 1,  Msr,      anything,           {}, 0, Vendor::Amd},                   // INT_PENDING
    MsrRow{kSvmControlMsr, 1, Svm,   svmControl,         STORED(svm.controlMsr)},
    MsrRow{0xc0010115, 1,  Svm,      within<1>,          {}},                                   // IGNNE
    MsrRow{0xc0010117, 1,  Svm,      pageAddress,        STORED(svm.hostSaveAddress)},
    MsrRow{0xc0011029, 1,  Sse4a,    anything,           STORED(amdDecoderConfig), 0, Vendor::Amd},
};
// clang-format on
#undef STORED

constexpr u32 kTimestampMsr = 0x10;
constexpr u32 kEferMsr = 0xc000'0080;

void requireMsr(bool exists, u32 index) { require(exists, {"this CPU has no MSR {:#x}", {index}}); }

void requireAccepted(bool isAccepted, u32 index, u64 value) {
    require(isAccepted, {"MSR {:#x} does not take the value {:#x}", {index, value}});
}

const MsrRow& rowOf(const Model& model, u32 index) {
    const auto* row =
        std::ranges::find_if(kMsrs, [&](const MsrRow& each) { return index - each.first < each.count; });
    requireMsr(row != kMsrs.end() && (model.has(row->feature) || (index == kTscAuxMsr && model.has(Rdpid))) &&
                   row->vendor.value_or(model.vendor) == model.vendor,
               index);
    requireMsr(!row->isLostToErrata || !model.hasErrata, index);
    return *row;
}

// Null if the register is not stored.
u64* storageOf(X86Cpu& cpu, const MsrRow& row, u32 index) {
    return row.offset ? reinterpret_cast<u64*>(&cpu.context().state[*row.offset]) + (index - row.first)
                      : nullptr;
}

// Null if the register is not the APIC's.
LocalApic* apicFor(const X86Cpu& cpu, u32 index) {
    const Model& model = cpu.model();
    const bool isX2 = index >= LocalApic::kFirstX2Msr && index <= LocalApic::kLastX2Msr;
    const bool isApics = (index == LocalApic::kBaseMsr && model.has(Apic)) || (isX2 && model.has(X2Apic)) ||
                         (index == LocalApic::kTscDeadlineMsr && model.has(TscDeadline));
    return isApics ? cpu.apic() : nullptr;
}

void writeEfer(X86Cpu& cpu, u64 value) {
    State& state = cpu.state();
    requireMsr(supportedEfer(cpu.model()) != 0, kEferMsr);
    require((value & efer::kSvme) == 0 || (state.svm.controlMsr & svm::kDisabled) == 0,
            {"VM_CR.SVMDIS is set"});
    requireReservedClear("EFER", value, ~supportedEfer(cpu.model()));
    require(((value ^ state.efer) & efer::kLme) == 0 || (state.cr0 & cr0::kPg) == 0,
            {"EFER.LME cannot change while paging is on"});
    state.efer = (value & ~efer::kLma) | (state.efer & efer::kLma);
}

}  // namespace

bool isValidPat(u64 value) { return holdsMemoryTypes(value, 0b1111'0011); }

u64 readMsr(X86Cpu& cpu, u32 index) {
    if (LocalApic* apic = apicFor(cpu, index)) {
        const std::optional<u64> value = apic->readMsr(index);
        requireMsr(value.has_value(), index);
        return value.value_or(0);
    }
    if (index == kTimestampMsr) {
        // As RDTSC does, it goes by the time before its spin, and adds what that takes at the usual pace.
        const emu::Clock& clock = cpu.clock();
        const emu::Pace excess = emu::kSpinSteps * (clock.pace() - emu::kUsualPace);
        return cpu.timestamp() + std::chrono::floor<emu::Nanoseconds>(clock.fraction() - excess).count();
    }
    if (index == kEferMsr) {
        requireMsr(supportedEfer(cpu.model()) != 0, kEferMsr);
        return cpu.state().efer & supportedEfer(cpu.model());
    }
    const MsrRow& row = rowOf(cpu.model(), index);
    const u64* storage = storageOf(cpu, row, index);
    return storage != nullptr ? *storage : row.fixed;
}

void writeMsr(X86Cpu& cpu, u32 index, u64 value) {
    if (LocalApic* apic = apicFor(cpu, index)) {
        return requireAccepted(apic->writeMsr(index, value), index, value);
    }
    if (index == kTimestampMsr) {
        cpu.state().tscOffset += value - cpu.timestamp();
        if (cpu.apic() != nullptr) {
            cpu.apic()->timestampMoved();
        }
        return;
    }
    if (index == kEferMsr) {
        return writeEfer(cpu, value);
    }
    if ((index == kSysenterEspMsr || index == kSysenterEipMsr) && cpu.model().followsAmdStrictly()) {
        value &= UINT32_MAX;  // AMD has no SYSENTER in long mode.
    }
    if (index == kSysenterCsMsr && !cpu.model().hasErrata) {
        value &= UINT32_MAX;  // Intel SDM vol. 4, table 2-2: the rest ignores writes.
    }
    if (const u64 control = cpu.state().svm.controlMsr;
        index == kSvmControlMsr && (control & svm::kLocked) != 0) {
        value = (value & ~(svm::kLocked | svm::kDisabled)) | (control & (svm::kLocked | svm::kDisabled));
    }
    const MsrRow& row = rowOf(cpu.model(), index);
    requireAccepted(row.allows(cpu, index, value), index, value);
    if (u64* storage = storageOf(cpu, row, index)) {
        *storage = value;
    }
}

}  // namespace glassbox::x86
