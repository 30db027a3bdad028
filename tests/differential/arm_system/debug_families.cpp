// The families for self-hosted debug.

#include <fmt/format.h>

#include "tests/differential/arm_system/families.h"

namespace glassbox::test::arm_system {
namespace {

constexpr u64 kEnabled = 1, kLinked = 1 << 20, kMatchesContext = 1 << 21;
constexpr unsigned kFirstContextBreakpoint = arm::kBreakpoints - arm::kContextBreakpoints;

u64& comparator(Draft& d, std::string_view stem, u64 index) {
    return d.initial[fmt::format("{}{}{}", stem, index, d.pick("_el1", ""))];
}

// Mostly such that debug exceptions are enabled.
void drawEnables(Draft& d) {
    constexpr u64 kOsLockKey = 0xc5acce55;
    d.reg("mdscr_el1", "dbgdscr") |=
        d.dice.some(arm::mdscr::kMde | (d.isAarch64() ? arm::mdscr::kKde : 0), 92);
    if (d.dice.percent(5)) {
        d.reg("oslar_el1", "dbgoslar") = d.isAarch64() ? 1 : kOsLockKey;
    }
    d.reg("osdlr_el1", "dbgosdlr") = d.dice.some(1, 3);
    if (d.set == InstructionSet::A64 && d.dice.percent(80)) {
        d.pstate &= ~arm::pstate::kD;
    }
}

// The fields that DBGBCR and DBGWCR share: the enable, the levels and the link.
u64 drawConditions(Draft& d) {
    const u64 conditions = d.dice.some(kEnabled, 95) | d.dice.oneOf<u64>({1, 2, 3, 3}) << 1;
    if (!d.dice.percent(20)) {
        return conditions;
    }
    const u64 link = d.dice.between(kFirstContextBreakpoint, arm::kBreakpoints - 1);
    comparator(d, "dbgbvr", link) = d.reg("contextidr_el1", "contextidr") ^ d.dice.some(0x8000'0001, 15);
    comparator(d, "dbgbcr", link) = kMatchesContext | kLinked | 0x1e6 | d.dice.some(kEnabled, 90);
    return conditions | kLinked | link << 16;
}

void addBreakpoint(Draft& d) {
    const u64 index = d.dice.below(kFirstContextBreakpoint);
    const u64 address = d.pc + d.dice.oneOf({0, 0, 0, 2, 4, -4});
    const u64 halves = d.set == InstructionSet::T32 ? 0b11 << (address & 2) : 0b1111;
    comparator(d, "dbgbvr", index) = address & ~u64{3};
    comparator(d, "dbgbcr", index) = drawConditions(d) | halves << 5;
}

void addWatchpoint(Draft& d) {
    const u64 index = d.dice.below(arm::kWatchpoints);
    const u64 near = d.address + d.dice.below(d.subject.bytes + 4) - 2;
    const u64 address = d.isAarch64() ? signExtend(near, 49) : static_cast<u32>(near);
    const u64 control = drawConditions(d) | d.dice.oneOf<u64>({1, 2, 3, 3}) << 3;
    if (d.dice.percent(20)) {
        const unsigned ignoredBits = d.dice.between(3, 31);
        comparator(d, "dbgwvr", index) = address & ~lowMask(ignoredBits);
        comparator(d, "dbgwcr", index) = control | 0xff << 5 | ignoredBits << 24;
        return;
    }
    const unsigned unit = d.dice.percent(15) && bitSet(address, 2) ? 4 : 8;
    const unsigned first = address % unit;
    comparator(d, "dbgwvr", index) = address - first;
    comparator(d, "dbgwcr", index) = control | lowMask(d.dice.between(1, unit - first)) << first << 5;
}

void addAnySubject(Draft& d) {
    if (d.dice.percent(40)) {
        addAccess(d, 30);
    } else if (d.el != 0 && d.dice.percent(25)) {
        addReturn(d);
    } else {
        addInstruction(d);
    }
}

bool isSteppingAtEl1(const Draft& d) {
    return d.el != 0 && (d.initial["mdscr_el1"] & arm::mdscr::kKde) != 0 &&
           (d.pstate & arm::pstate::kD) == 0 && d.initial["oslar_el1"] == 0 && d.initial["osdlr_el1"] == 0;
}

}  // namespace

void draftBreakpoint(Draft& d) {
    d.enterLevel(d.dice.below(2));
    drawEnables(d);
    addAnySubject(d);
    for (u64 count = d.dice.between(1, 2); count > 0; --count) {
        addBreakpoint(d);
    }
}

void draftWatchpoint(Draft& d) {
    d.enterLevel(d.dice.below(2));
    drawEnables(d);
    addAccess(d, 20);
    for (u64 count = d.dice.between(1, 2); count > 0; --count) {
        addWatchpoint(d);
    }
}

void draftStep(Draft& d) {
    d.enterLevel(d.dice.below(2));
    drawEnables(d);
    d.initial["mdscr_el1"] |= arm::mdscr::kSs;
    d.pstate |= d.dice.some(1 << arm::pstate::kSoftwareStepBit, 85);
    if (isSteppingAtEl1(d) && d.dice.percent(10)) {
        // It returns to itself, so only the step ends it.
        return d.emitSubject(d.drawSample("return"));
    }
    addAnySubject(d);
    if (d.dice.percent(10)) {
        addBreakpoint(d);
    }
    if (d.subject.bytes != 0 && d.dice.percent(20)) {
        addWatchpoint(d);
    }
}

}  // namespace glassbox::test::arm_system
