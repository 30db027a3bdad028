#include "cpu/arm/state.h"

namespace glassbox::arm {

namespace {

constexpr unsigned kElShift = 2;
constexpr unsigned kIllegalStateBit = 20;
constexpr unsigned kSoftwareStepBit = 21;

constexpr u64 bitIf(bool truth, unsigned position) { return truth ? u64{1} << position : 0; }

}  // namespace

u64 State::pstate() const {
    return nzcv() | bitIf(softwareStep, kSoftwareStepBit) | bitIf(illegalState, kIllegalStateBit) | daif |
           el << kElShift | bitIf(usesSpEl1, 0);
}

void State::setPstate(u64 value) {
    setNzcv(value);
    softwareStep = bitSet(value, kSoftwareStepBit);
    illegalState = bitSet(value, kIllegalStateBit);
    daif = value & pstate::kDaif;
    el = bitField(value, kElShift, 1);
    selectStackPointer(el != 0 && bitSet(value, 0));
}

u64 State::nzcv() const {
    return (bitIf(n, 3) | bitIf(z, 2) | bitIf(c, 1) | bitIf(v, 0)) << pstate::kNzcvShift;
}

void State::setNzcv(u64 value) {
    const u64 flags = value >> pstate::kNzcvShift;
    n = bitSet(flags, 3);
    z = bitSet(flags, 2);
    c = bitSet(flags, 1);
    v = bitSet(flags, 0);
}

u64 State::fpsr() const { return floatFlags | bitIf(saturated != VectorRegister{}, fpsr::kQcBit); }

void State::setFpsr(u64 value) {
    floatFlags = value & fpsr::kFlags;
    saturated = {bitField(value, fpsr::kQcBit, 1), 0};
}

void State::selectStackPointer(bool spEl1) {
    if (usesSpEl1 != spEl1) {
        std::swap(sp, otherSp);
        usesSpEl1 = spEl1;
    }
}

ir::StateLayout makeStateLayout() {
    using namespace ir;
    StateLayout layout{
        std::vector<Slot>(slot::Count), {slot::N, slot::Z, slot::C, slot::V}, slot::FloatFlags};
    const auto define = [&](SlotId id, std::string name, Type type, std::size_t offset) {
        layout.slots[id] = {std::move(name), type, static_cast<u16>(offset)};
    };
    const auto defineArray = [&](SlotId first, unsigned count, char letter, Type type, std::size_t offset) {
        for (unsigned index = 0; index < count; ++index) {
            define(first + index, letter + std::to_string(index), type, offset + index * type.bytes());
        }
    };
    defineArray(slot::X0, 31, 'x', I64, offsetof(State, x));
    defineArray(slot::V0, 32, 'v', I64x2, offsetof(State, vectors));
    define(slot::Sp, "sp", I64, offsetof(State, sp));
    define(slot::N, "n", I1, offsetof(State, n));
    define(slot::Z, "z", I1, offsetof(State, z));
    define(slot::C, "c", I1, offsetof(State, c));
    define(slot::V, "v", I1, offsetof(State, v));
    define(slot::FloatFlags, "fpsr.flags", I32, offsetof(State, floatFlags));
    define(slot::Saturated, "fpsr.qc", I64x2, offsetof(State, saturated));
    define(slot::EventRegistered, "event", I1, offsetof(State, eventRegistered));
    define(slot::Fpcr, "fpcr", I64, offsetof(State, fpcr));
    define(slot::Daif, "daif", I64, offsetof(State, daif));
    define(slot::RaisedLines, "raised_lines", I64, offsetof(State, raisedLines));
    define(slot::OtherSp, "other_sp", I64, offsetof(State, otherSp));
    define(slot::Elr, "elr_el1", I64, offsetof(State, elr));
    define(slot::Spsr, "spsr_el1", I64, offsetof(State, spsr));
    define(slot::Esr, "esr_el1", I64, offsetof(State, esr));
    define(slot::Far, "far_el1", I64, offsetof(State, far));
    define(slot::Vbar, "vbar_el1", I64, offsetof(State, vbar));
    define(slot::TpidrEl0, "tpidr_el0", I64, offsetof(State, tpidrEl0));
    define(slot::TpidrroEl0, "tpidrro_el0", I64, offsetof(State, tpidrroEl0));
    define(slot::TpidrEl1, "tpidr_el1", I64, offsetof(State, tpidrEl1));
    define(slot::Sctlr, "sctlr_el1", I64, offsetof(State, sctlr));
    define(slot::Ttbr0, "ttbr0_el1", I64, offsetof(State, ttbr0));
    define(slot::Ttbr1, "ttbr1_el1", I64, offsetof(State, ttbr1));
    define(slot::Mdscr, "mdscr_el1", I64, offsetof(State, mdscr));
    define(slot::Cntkctl, "cntkctl_el1", I64, offsetof(State, cntkctl));
    layout.monitor = {offsetof(State, exclusiveAddress), offsetof(State, exclusiveHeld)};
    return layout;
}

}  // namespace glassbox::arm
