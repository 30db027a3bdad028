// The rules for mistakes of QEMU 7.2 that QEMU 10 does not make. They let a round pass with Debian 12's
// oracle.

#include "tests/differential/arm_system/rules.h"

namespace glassbox::test::arm_system {
namespace {

using Kind = Outcome::Kind;
using Fault = Outcome::Fault;

void absentRegisters(Dispute& d) {
    const bool isStub = d.names({"s2_0_c0_c2_0", "p14, 0, c0, c[27], 0"});
    const bool isAbsent =
        d.names({"s2_0_c0_c[036]_2", "s2_0_c7_c[89]_6", "p14, 0, c0, c[036], 2", "p14, 0, c7, c[89], 6"});
    d.concedeAllIf(d.c.el != 0 && (isStub || (isAbsent && d.their.pc <= d.c.pc)));
}

// Memory that is not cached is always Outer Shareable.
void parShareability(Dispute& d) {
    const std::string_view par = d.c.pick("par_el1", "par");
    const u64 attributes = d.ours[par] >> 56;
    if (d.c.isIn("translate") && !d.c.usesShortDescriptors() && !bitSet(d.ours[par], 0) &&
        (attributes == 0x44 || attributes >> 4 == 0)) {
        d.concede(par, 3 << 7);
    }
}

// It accepts a block at a level that cannot have one.
void misplacedBlock(Dispute& d) {
    d.concedeAllIf(d.c.hasMisplacedBlock && d.our.faultOrPar == Fault::Translation);
}

// In AArch32 it drops bits 32 and up of a table's address.
void highTable(Dispute& d) {
    d.concedeAllIf(!d.c.model->hasAarch64 && !d.c.usesShortDescriptors() &&
                   d.our.fault == Fault::ExternalOnWalk);
}

// With short descriptors it ignores WXN and UWXN, and checks XN before the access flag.
void shortExecution(Dispute& d) {
    const bool isIgnored =
        d.our.fault == Fault::Permission && d.hasControl(arm::sctlr::kWxn | arm::sctlr::kUwxn);
    const bool isEarly = d.our.fault == Fault::AccessFlag && d.their.fault == Fault::Permission;
    d.concedeAllIf(d.c.usesShortDescriptors() && d.our.kind == Kind::FetchAbort && (isIgnored || isEarly));
}

// It does not check the alignment that all data needs while the MMU is off.
void flatAlignment(Dispute& d) {
    d.concedeAllIf(d.weTake(Fault::Alignment) && !d.hasControl(arm::sctlr::kM) && d.c.isMisaligned());
}

// It can match a byte that the access does not touch.
void strayWatchpoint(Dispute& d) {
    d.concedeAllIf(d.their.kind == Kind::Watchpoint && d.our.kind != Kind::Watchpoint &&
                   d.their.address - d.c.address >= d.c.subject.bytes);
}

constexpr std::array kRules{
    Rule{"old-absent-registers", "Debug registers", absentRegisters},
    Rule{"old-par-shareability", "PAR_EL1.SH", parShareability},
    Rule{"old-misplaced-block", "Translation table descriptor formats", misplacedBlock},
    Rule{"old-high-table", "VMSAv8-32 Long-descriptor translation table format", highTable},
    Rule{"old-short-execution", "Preventing execution from writable locations", shortExecution},
    Rule{"old-flat-alignment", "Alignment of data accesses", flatAlignment},
    Rule{"old-stray-watchpoint", "Watchpoint data address comparisons", strayWatchpoint},
};

}  // namespace

std::span<const Rule> oldQemuRules() { return kRules; }

}  // namespace glassbox::test::arm_system
