// Arm ARM F1.3: branches, and IT.

#include "cpu/arm/a32/tables.h"

namespace glassbox::arm::a32 {
namespace {

using emu::FlowKind;

constexpr Encoding kArmBranch{"xxxx 101 link:1 imm:s24"};
constexpr Encoding kArmCallThumb{"1111 101 half:1 imm:s24"};
constexpr Encoding kArmRegister{"xxxx 00010010 111111111111 00 op:2 rm:4"};

constexpr Encoding kWideBranchIf{"11110 sign:s1 cond:4 imm:6 10 j1:1 0 j2:1 imm:11"};
constexpr Encoding kWideBranch{"11110 sign:s1 imm:10 1 link:1 j:1 stays:1 j:1 imm:11"};
constexpr Encoding kWideJazelle{"11110 0111100 rm:4 10001111 00000000"};
constexpr Encoding kWideTable{"11101000110 1 rn:4 1111 0000 000 halves:1 rm:4"};

constexpr Encoding kNarrowBranchIf{"1101 cond:4 imm:s8"};
constexpr Encoding kNarrowBranch{"11100 imm:s11"};
constexpr Encoding kNarrowCompare{"1011 nonzero:1 0 imm:1 1 imm:5 rn:3"};
constexpr Encoding kNarrowRegister{"010001 11 link:1 rm:4 000"};
constexpr Encoding kIfThen{"10111111 cond:4 mask:4"};

// From the instruction to an offset from the PC.
i64 deltaOf(const Translator& t, i64 offset) { return offset + (t.isThumb() ? 4 : 8); }

void link(Translator& t) { t.put(slot::X0 + kLr, t.flow().codePointer(t.length())); }

void branch(Translator& t, i64 offset, bool links) {
    if (!t.mayBranch()) {
        return;
    }
    if (!links) {
        return t.flow().jump(deltaOf(t, offset));
    }
    link(t);
    t.flow().call(deltaOf(t, offset));
}

// The offset is from Align(PC, 4). An odd one changes the tag that the target has for its Thumb state.
void callOtherSet(Translator& t, i64 offset) {
    branch(t, offset - t.flow().offsetInPage() % 4 + (t.isThumb() ? -1 : 1), true);
    if (t.flow().flow().kind == FlowKind::Call) {
        t.put(slot::Thumb, t.boolean(!t.isThumb()));
    }
}

void branchIf(Translator& t, Value condition, i64 offset) {
    if (t.predictable(!t.inItBlock())) {
        t.flow().branch(condition, deltaOf(t, offset));
    }
}

void branchToRegister(Translator& t, unsigned rm, bool links) {
    if (!t.mayBranch() || (links && !t.avoidsPc({rm}))) {
        return;
    }
    const Value target = t.pointerIn(rm);
    if (!links) {
        return t.interwork(target, rm == kLr ? FlowKind::Return : FlowKind::Jump);
    }
    link(t);
    t.interwork(target, FlowKind::Call);
}

// With no Jazelle state, BXJ is BX.
template <const Encoding& kFormat>
void branchToJazelle(Translator& t, Fields<kFormat> f) {
    if (t.avoidsPc({f["rm"]})) {
        branchToRegister(t, f["rm"], false);
    }
}

void armBranch(Translator& t, Fields<kArmBranch> f) { branch(t, f.signedValue("imm") * 4, f.isSet("link")); }

void armCallThumb(Translator& t, Fields<kArmCallThumb> f) {
    callOtherSet(t, f.signedValue("imm") * 4 + f["half"] * 2);
}

void armRegister(Translator& t, Fields<kArmRegister> f, bool links) { branchToRegister(t, f["rm"], links); }

void wideBranchIf(Translator& t, Fields<kWideBranchIf> f) {
    const i64 halfwords = f.signedValue("sign") * (1 << 19) + (f["j2"] << 18 | f["j1"] << 17 | f["imm"]);
    branchIf(t, t.condition(f["cond"]), halfwords * 2);
}

// The J bits are inverted in a forward branch.
i64 offsetOf(Fields<kWideBranch> f) {
    const i64 sign = f.signedValue("sign");
    return (sign * (1 << 23) + ((f["j"] ^ (sign == 0 ? 0b11 : 0)) << 21 | f["imm"])) * 2;
}

void wideBranch(Translator& t, Fields<kWideBranch> f) { branch(t, offsetOf(f), f.isSet("link")); }

void wideCallArm(Translator& t, Fields<kWideBranch> f) { callOtherSet(t, offsetOf(f)); }

void tableBranch(Translator& t, Fields<kWideTable> f) {
    if (!t.avoidsPc({f["rm"]}) || !t.mayBranch()) {
        return;
    }
    const Value table = t.r(f["rn"]);
    const Value place = t.add(table, t.shl(t.r(f["rm"]), f["halves"]));
    const Value halfwords =
        t.zext(I64, t.load(f.isSet("halves") ? I16 : I8, place, plainAccess(t, f["halves"])));
    const Value start = t.flow().codePointer(deltaOf(t, 0));
    t.flow().jump(t.add(start, t.shl(halfwords, 1)));
}

void narrowBranchIf(Translator& t, Fields<kNarrowBranchIf> f) {
    branchIf(t, t.condition(f["cond"]), f.signedValue("imm") * 2);
}

void narrowBranch(Translator& t, Fields<kNarrowBranch> f) { branch(t, f.signedValue("imm") * 2, false); }

void compareAndBranch(Translator& t, Fields<kNarrowCompare> f) {
    branchIf(t, t.icmp(f.isSet("nonzero") ? Predicate::Ne : Predicate::Eq, t.r(f["rn"]), 0), f["imm"] * 2);
}

void narrowRegister(Translator& t, Fields<kNarrowRegister> f) {
    branchToRegister(t, f["rm"], f.isSet("link"));
}

void ifThen(Translator& t, Fields<kIfThen> f) {
    const bool hasOnlyRealConditions =
        f["cond"] < kAlways || (f["cond"] == kAlways && std::has_single_bit(f["mask"]));
    if (t.predictable(hasOnlyRealConditions && !t.inItBlock())) {
        t.setItState(f["cond"] << 4 | f["mask"]);
    }
}

constexpr std::array kArmRows{
    row<kArmBranch, armBranch>("b/bl"),
    row<kArmCallThumb, armCallThumb>("blx (immediate)"),
    row<kArmRegister, armRegister, false>("bx", "op=01"),
    row<kArmRegister, branchToJazelle<kArmRegister>>("bxj", "op=10"),
    row<kArmRegister, armRegister, true>("blx (register)", "op=11"),
};
constexpr std::array kWideRows{
    row<kWideBranchIf, wideBranchIf>("b.cond", "cond!=111x"),
    row<kWideBranch, wideBranch>("b/bl", "stays=1"),
    row<kWideBranch, wideCallArm>("blx (immediate)", "stays=0 link=1 imm=xxxxxxxxxxxxxxxxxxxx0"),
    row<kWideJazelle, branchToJazelle<kWideJazelle>>("bxj"),
    row<kWideTable, tableBranch>("tbb/tbh"),
};
constexpr std::array kNarrowRows{
    row<kNarrowBranchIf, narrowBranchIf>("b.cond", "cond!=111x"),
    row<kNarrowBranch, narrowBranch>("b"),
    row<kNarrowCompare, compareAndBranch>("cbz/cbnz"),
    row<kNarrowRegister, narrowRegister>("bx/blx"),
    row<kIfThen, ifThen>("it", "mask!=0000"),
};
static_assert(noOverlaps(kArmRows) && noOverlaps(kWideRows) && noOverlaps(kNarrowRows));

}  // namespace

Tables branchTables() { return {kArmRows, kWideRows, kNarrowRows}; }

}  // namespace glassbox::arm::a32
