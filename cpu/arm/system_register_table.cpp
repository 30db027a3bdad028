// Arm ARM, "AArch64 System Register Descriptions".

#include "cpu/arm/arm_cpu.h"
#include "cpu/arm/register_table.h"

namespace glassbox::arm {
namespace {

using sysreg::id;
using Effect = SystemRegister::Effect;
using Table = RegisterTable;

void addFeatures(Table& table, const Model& model) {
    constexpr u64 kAarch64WithAarch32AtEl0 = 0x12;
    constexpr u64 kNoSpeculation = u64{0x11} << 56;  // CSV2 and CSV3. A Cortex model keeps its chip's zeros.
    constexpr u64 kHalves = 0x11 << 16;              // In both FP and AdvSIMD.
    constexpr u64 kGicv3 = 1 << 24;
    constexpr u64 kCryptoAndCrc = 0x11120;
    constexpr u64 kAtomics = 2 << 20;
    constexpr u64 kDebugV8 = 6;
    constexpr u64 kWideAsids = 2 << 4;
    const u64 addressRange = model.physicalAddressBits == 40 ? 2 : (model.physicalAddressBits == 44 ? 4 : 5);
    table.constant("id_aa64pfr0_el1", id(3, 0, 0, 4, 0),
                   kAarch64WithAarch32AtEl0 | (model.hasHalves ? kHalves : 0) |
                       (model.hasGicRegisters ? kGicv3 : 0) | (model.isCortex ? 0 : kNoSpeculation));
    table.constant(
        "id_aa64dfr0_el1", id(3, 0, 0, 5, 0),
        (kContextBreakpoints - 1) << 28 | (kWatchpoints - 1) << 20 | (kBreakpoints - 1) << 12 | kDebugV8);
    table.constant("id_aa64isar0_el1", id(3, 0, 0, 6, 0), kCryptoAndCrc | (model.hasAtomics ? kAtomics : 0));
    table.constant("id_aa64mmfr0_el1", id(3, 0, 0, 7, 0), kWideAsids | addressRange);
}

// clang-format off
void addAarch32Features(Table& table, const Model& model) {
    const auto byVersion = [&](u32 armv7, u32 armv8) { return model.isArmv8 ? armv8 : armv7; };
    table.constant("id_pfr0_el1",  id(3, 0, 0, 1, 0), 0x00000131);
    table.constant("id_pfr1_el1",  id(3, 0, 0, 1, 1), (model.hasAarch64 ? 0x00010000 : 0x00010001) | (model.hasGicRegisters ? 1 << 28 : 0));
    table.constant("id_dfr0_el1",  id(3, 0, 0, 1, 2), byVersion(0x00000005, 0x00000006));
    table.constant("id_mmfr0_el1", id(3, 0, 0, 1, 4), 0x10101105);
    table.constant("id_mmfr1_el1", id(3, 0, 0, 1, 5), 0x40000000);
    table.constant("id_mmfr2_el1", id(3, 0, 0, 1, 6), byVersion(0x01240000, 0x01260000));
    table.constant("id_mmfr3_el1", id(3, 0, 0, 1, 7), 0x02102211);
    table.constant("id_isar0_el1", id(3, 0, 0, 2, 0), 0x02101110);
    table.constant("id_isar1_el1", id(3, 0, 0, 2, 1), 0x13112111);
    table.constant("id_isar2_el1", id(3, 0, 0, 2, 2), byVersion(0x21232041, 0x21232042));
    table.constant("id_isar3_el1", id(3, 0, 0, 2, 3), 0x01112131);
    table.constant("id_isar4_el1", id(3, 0, 0, 2, 4), byVersion(0x10010142, 0x00010142));
    table.constant("id_isar5_el1", id(3, 0, 0, 2, 5), byVersion(0x00000000, 0x00011121));
    for (unsigned index = 0; const u32 features : model.mediaFeatures()) {
        table.constant("mvfr" + std::to_string(index) + "_el1", id(3, 0, 0, 3, index), features);
        ++index;
    }
}
// clang-format on

// They describe later extensions, and read as zero.
void addRestOfIdSpace(Table& table) {
    for (unsigned crm = 1; crm < 8; ++crm) {
        for (unsigned op2 = 0; op2 < 8; ++op2) {
            if (table.nameOf(id(3, 0, 0, crm, op2)).empty()) {
                table.constant("s3_0_c0_c" + std::to_string(crm) + "_" + std::to_string(op2),
                               id(3, 0, 0, crm, op2), 0);
            }
        }
    }
}

void addIdentity(Table& table, const Model& model) {
    constexpr u64 kSplitL1AndUnifiedL2 = 0x0a200023;
    table.constant("midr_el1", id(3, 0, 0, 0, 0), model.midr);
    table.computed("mpidr_el1", id(3, 0, 0, 0, 5),
                   [](const ArmCpu& cpu) { return u64{1} << 31 | cpu.affinity(); });
    table.constant("revidr_el1", id(3, 0, 0, 0, 6), 0);
    table.constant("aidr_el1", id(3, 1, 0, 0, 7), 0);
    table.constant("clidr_el1", id(3, 1, 0, 0, 1), kSplitL1AndUnifiedL2);
    table.stored("csselr_el1", id(3, 2, 0, 0, 0), offsetof(State, csselr), 0xf);
    table.computed("ccsidr_el1", id(3, 1, 0, 0, 0), [sizes = model.cacheSizes](const ArmCpu& cpu) -> u64 {
        return cpu.state().csselr < sizes.size() ? sizes[cpu.state().csselr] : 0;
    });
    table.constant("ctr_el0", id(3, 3, 0, 0, 1), model.cacheType)
        .el0Reads(El0Rule::enabledBy(slot::Sctlr, sctlr::kUct));
    table.constant("dczid_el0", sysreg::kDczid, kZeroBlockLog2 - 2).el0Reads();
}

void addStackPointer(Table& table, std::string_view name, u32 number, bool isEl1) {
    const auto banked = [isEl1](auto& state) -> auto& {
        return state.usesSpEl1 == isEl1 ? state.sp : state.otherSp;
    };
    table.computed(
        name, number, [=](const ArmCpu& cpu) { return banked(cpu.state()); },
        [=](ArmCpu& cpu, u64 value) { banked(cpu.state()) = value; });
}

Table& addView(Table& table, std::string_view name, u32 number, u64 (State::*read)() const,
               void (State::*write)(u64)) {
    return table.computed(
        name, number, [=](const ArmCpu& cpu) { return (cpu.state().*read)(); },
        [=](ArmCpu& cpu, u64 value) { (cpu.state().*write)(value); });
}

void addSpecialPurpose(Table& table, const Model& model) {
    addView(table, "pstate", 0, &State::pstate, &State::setPstate).debuggerOnly();
    addView(table, "nzcv", sysreg::kNzcv, &State::nzcv, &State::setNzcv).el0();
    addView(table, "fpsr", sysreg::kFpsr, &State::fpsr, &State::setFpsr).el0();
    table.stored("fpcr", sysreg::kFpcr, offsetof(State, fpcr), model.fpcrBits()).el0();
    table.stored("daif", sysreg::kDaif, offsetof(State, daif), pstate::kDaif).el0(kMaskAccess);
    table.stored("spsr_el1", id(3, 0, 4, 0, 0), offsetof(State, spsr), lowMask(32));
    table.stored("elr_el1", id(3, 0, 4, 0, 1), offsetof(State, elr));
    table.computed("currentel", id(3, 0, 4, 2, 2), [](const ArmCpu& cpu) { return cpu.state().el << 2; });
    table.computed(
        "spsel", id(3, 0, 4, 2, 0), [](const ArmCpu& cpu) { return cpu.state().usesSpEl1; },
        [](ArmCpu& cpu, u64 value) {
            cpu.state().selectStackPointer(cpu.state().el != 0 && bitSet(value, 0));
        });
    table.affects(Effect::Mode);
    addStackPointer(table, "sp_el0", sysreg::kSpEl0, false);
    addStackPointer(table, "sp_el1", id(3, 4, 4, 1, 0), true);
    table.debuggerOnly();
}

// clang-format off
void addControl(Table& table) {
    table.stored("sctlr_el1",      id(3, 0, 1, 0, 0),  offsetof(State, sctlr), 0x040dd33f).affects(Effect::Mode);
    table.ignored("actlr_el1",     id(3, 0, 1, 0, 1));
    table.stored("cpacr_el1",      id(3, 0, 1, 0, 2),  offsetof(State, cpacr), 3 << kCpacrFpenShift).affects(Effect::Mode);
    table.stored("ttbr0_el1",      id(3, 0, 2, 0, 0),  offsetof(State, ttbr0)).affects(Effect::Translation);
    table.stored("ttbr1_el1",      id(3, 0, 2, 0, 1),  offsetof(State, ttbr1)).affects(Effect::Translation);
    table.stored("tcr_el1",        id(3, 0, 2, 0, 2),  offsetof(State, tcr), 0x77ffffffbf).affects(Effect::Translation);
    table.ignored("afsr0_el1",     id(3, 0, 5, 1, 0));
    table.ignored("afsr1_el1",     id(3, 0, 5, 1, 1));
    table.stored("esr_el1",        id(3, 0, 5, 2, 0),  offsetof(State, esr), lowMask(32));
    table.stored("far_el1",        id(3, 0, 6, 0, 0),  offsetof(State, far));
    table.stored("par_el1",        id(3, 0, 7, 4, 0),  offsetof(State, par));
    table.stored("mair_el1",       id(3, 0, 10, 2, 0), offsetof(State, mair)).affects(Effect::Translation);
    table.ignored("amair_el1",     id(3, 0, 10, 3, 0));
    table.stored("vbar_el1",       id(3, 0, 12, 0, 0), offsetof(State, vbar), ~lowMask(11));
    table.constant("rvbar_el1",    id(3, 0, 12, 0, 1), 0);
    table.computed("isr_el1",      id(3, 0, 12, 1, 0), [](const ArmCpu& cpu) { return cpu.state().raisedLines; });
    table.stored("contextidr_el1", id(3, 0, 13, 0, 1), offsetof(State, contextidr), lowMask(32));
    table.stored("tpidr_el1",      id(3, 0, 13, 0, 4), offsetof(State, tpidrEl1));
    table.stored("tpidr_el0",      id(3, 3, 13, 0, 2), offsetof(State, tpidrEl0)).el0();
    table.stored("tpidrro_el0",    id(3, 3, 13, 0, 3), offsetof(State, tpidrroEl0)).el0Reads();
}

// They tune caches and work around errata, so none has anything to do here.
void addCortex(Table& table, const Model& model) {
    table.ignored("l2ctlr_el1",    id(3, 1, 11, 0, 2));
    table.ignored("l2ectlr_el1",   id(3, 1, 11, 0, 3));
    table.ignored("l2actlr_el1",   id(3, 1, 15, 0, 0));
    table.ignored("cpuactlr_el1",  id(3, 1, 15, 2, 0));
    table.ignored("cpuectlr_el1",  id(3, 1, 15, 2, 1));
    table.ignored("cpumerrsr_el1", id(3, 1, 15, 2, 2));
    table.ignored("l2merrsr_el1",  id(3, 1, 15, 2, 3));
    table.constant("cbar_el1",     id(3, 1, 15, 3, 0), model.hasErrata ? 0 : kPeripheralBase);
}
// clang-format on

// CNTKCTL_EL1's enables for EL0.
constexpr u64 kPhysicalCount = 1 << 0, kVirtualCount = 1 << 1, kVirtualTimer = 1 << 8,
              kPhysicalTimer = 1 << 9;

void addTimer(Table& table, bool isVirtual) {
    const std::string prefix = isVirtual ? "cntv" : "cntp";
    const auto timer = [isVirtual](auto& cpu) -> auto& {
        return isVirtual ? cpu.virtualTimer() : cpu.physicalTimer();
    };
    const auto add = [&](const char* suffix, unsigned op2, u64 (GenericTimer::*read)() const,
                         void (GenericTimer::*write)(u64)) {
        table.computed(
            prefix + suffix, id(3, 3, 14, isVirtual ? 3 : 2, op2),
            [=](const ArmCpu& cpu) { return (timer(cpu).*read)(); },
            [=](ArmCpu& cpu, u64 value) { (timer(cpu).*write)(value); });
        table.el0(El0Rule::enabledBy(slot::Cntkctl, isVirtual ? kVirtualTimer : kPhysicalTimer))
            .affects(Effect::Timer);
    };
    add("_tval_el0", 0, &GenericTimer::timerValue, &GenericTimer::setTimerValue);
    add("_ctl_el0", 1, &GenericTimer::control, &GenericTimer::setControl);
    add("_cval_el0", 2, &GenericTimer::compareValue, &GenericTimer::setCompareValue);
    table.computed(prefix + "ct_el0", id(3, 3, 14, 0, isVirtual ? 2 : 1),
                   [=](const ArmCpu& cpu) { return timer(cpu).count(); });
    table.el0Reads(El0Rule::enabledBy(slot::Cntkctl, isVirtual ? kVirtualCount : kPhysicalCount))
        .affects(Effect::Counter);
}

void addTimers(Table& table) {
    table.stored("cntkctl_el1", id(3, 0, 14, 1, 0), offsetof(State, cntkctl), 0x3ff);
    table.stored("cntfrq_el0", id(3, 3, 14, 0, 0), offsetof(State, cntfrq), lowMask(32));
    table.el0Reads(El0Rule::enabledBy(slot::Cntkctl, kPhysicalCount | kVirtualCount));
    addTimer(table, false);
    addTimer(table, true);
}

void addComparators(Table& table, const std::string& stem, unsigned count, unsigned op2, std::size_t offset,
                    u64 writableBits) {
    for (unsigned index = 0; index < count; ++index) {
        table.stored(stem + std::to_string(index) + "_el1", id(2, 0, 0, index, op2),
                     offset + index * sizeof(u64), writableBits);
        table.affects(Effect::Mode);
    }
}

void addDebug(Table& table) {
    addComparators(table, "dbgbvr", kBreakpoints, 4, offsetof(State, dbgbvr), ~u64{0});
    addComparators(table, "dbgbcr", kBreakpoints, 5, offsetof(State, dbgbcr), 0x00ffe1e7);
    addComparators(table, "dbgwvr", kWatchpoints, 6, offsetof(State, dbgwvr), ~u64{3});
    addComparators(table, "dbgwcr", kWatchpoints, 7, offsetof(State, dbgwcr), 0x1f1fffff);
    table
        .stored("mdscr_el1", id(2, 0, 0, 2, 2), offsetof(State, mdscr),
                mdscr::kSs | mdscr::kTdcc | mdscr::kKde | mdscr::kMde)
        .affects(Effect::Mode);
    table.stored("oslar_el1", id(2, 0, 1, 0, 4), offsetof(State, osLock), 1)
        .writeOnly()
        .affects(Effect::Mode);
    table.computed("oslsr_el1", id(2, 0, 1, 1, 4),
                   [](const ArmCpu& cpu) { return 0b1000 | cpu.state().osLock << 1; });
    table.stored("osdlr_el1", id(2, 0, 1, 3, 4), offsetof(State, osdlr), 1).affects(Effect::Mode);
}

// No external debugger is ever attached, so its channel stays empty.
void addExternalDebug(Table& table) {
    constexpr u64 kClaimTags = 0xff;
    table.ignored("osdtrrx_el1", id(2, 0, 0, 0, 2));
    table.stored("mdccint_el1", id(2, 0, 0, 2, 0), offsetof(State, mdccint), 3 << 29);
    table.ignored("osdtrtx_el1", id(2, 0, 0, 3, 2));
    table.ignored("oseccr_el1", id(2, 0, 0, 6, 2));
    table.constant("mdrar_el1", id(2, 0, 1, 0, 0), 0);
    table.stored("dbgprcr_el1", id(2, 0, 1, 4, 4), offsetof(State, dbgprcr), 1).affects(Effect::Mode);
    table.computed(
        "dbgclaimset_el1", id(2, 0, 7, 8, 6), [](const ArmCpu&) { return kClaimTags; },
        [](ArmCpu& cpu, u64 value) { cpu.state().dbgclaim |= value & kClaimTags; });
    table.computed(
        "dbgclaimclr_el1", id(2, 0, 7, 9, 6), [](const ArmCpu& cpu) { return cpu.state().dbgclaim; },
        [](ArmCpu& cpu, u64 value) { cpu.state().dbgclaim &= ~value; });
    table.constant("dbgauthstatus_el1", id(2, 0, 7, 14, 6), 0b1010);
    table.constant("mdccsr_el0", id(2, 3, 0, 1, 0), 0).el0Reads(kChannelAccess);
    table.ignored("dbgdtr_el0", id(2, 3, 0, 4, 0)).el0(kChannelAccess);
    table.ignored("dbgdtrrx_el0", id(2, 3, 0, 5, 0)).el0(kChannelAccess);
}

}  // namespace

void addAarch64Registers(RegisterTable& table, const Model& model) {
    addIdentity(table, model);
    addFeatures(table, model);
    addAarch32Features(table, model);
    addRestOfIdSpace(table);
    addSpecialPurpose(table, model);
    addControl(table);
    addTimers(table);
    addDebug(table);
    addExternalDebug(table);
    if (model.isCortex) {
        addCortex(table, model);
    }
}

}  // namespace glassbox::arm
