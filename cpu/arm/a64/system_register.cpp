// MRS and MSR. The registers that hot code uses are moved inline; the rest go through their table's
// functions.

#include "cpu/arm/a64/system_access.h"
#include "cpu/arm/a64/tables.h"
#include "cpu/arm/neon/status.h"

namespace glassbox::arm::a64 {
namespace {

Value readDczid(Translator& t) {
    const Value size = t.constant(I64, kZeroBlockLog2 - 2);
    if (t.mode().el != 0) {
        return size;
    }
    const Value prohibited = t.icmp(Predicate::Eq, t.bitAnd(t.get(slot::Sctlr), sctlr::kDze), 0);
    return t.bitOr(size, bitAt(t, prohibited, kZeroProhibitedBit));
}

Value read(Translator& t, const SystemRegister& source) {
    switch (source.id) {
        case sysreg::kNzcv: return readNzcv(t);
        case sysreg::kFpsr: return neon::readFpsr(t);
        case sysreg::kSpEl0: return t.get(slot::OtherSp);
        case sysreg::kDczid: return readDczid(t);
        default: return readSystemRegister(t, source);
    }
}

void write(Translator& t, const SystemRegister& target, Value value) {
    switch (target.id) {
        case sysreg::kNzcv: return writeNzcv(t, value);
        case sysreg::kFpsr: return neon::writeFpsr(t, value);
        case sysreg::kSpEl0: return t.put(slot::OtherSp, value);
        case sysreg::kFpcr: return neon::writeFpcr(t, value);
        case sysreg::kDaif: return setDaifAndPoll(t, t.bitAnd(value, target.writableBits));
        default: return writeSystemRegister(t, target, value);
    }
}

void moveSystemRegister(Translator& t, Fields<kSystem> f) {
    const bool isRead = f.isSet("read");
    const SystemRegister* subject =
        t.systemRegisters().find(sysreg::id(f["op0"], f["op1"], f["crn"], f["crm"], f["op2"]));
    if (subject == nullptr || !(isRead ? subject->isReadable : subject->isWritable) ||
        (subject->id == sysreg::kSpEl0 && !t.mode().usesSpEl1)) {
        return t.undefined();
    }
    if ((subject->id == sysreg::kFpcr || subject->id == sysreg::kFpsr) && !t.mode().fpEnabled) {
        return t.raise(ExceptionClass::FpAccess, iss::kAlwaysCondition);
    }
    if (!checkAccess(t, f, isRead ? subject->el0Read : subject->el0Write)) {
        return;
    }
    if (isRead) {
        t.setX(f["rt"], read(t, *subject));
    } else {
        write(t, *subject, t.x(f["rt"]));
    }
}

constexpr std::array kRows{
    row<kSystem, moveSystemRegister>("mrs", "read=1 op0=1x"),
    row<kSystem, moveSystemRegister>("msr", "read=0 op0=1x"),
};
static_assert(noOverlaps(kRows));

}  // namespace

Rows systemRegisterRows() { return kRows; }

}  // namespace glassbox::arm::a64
