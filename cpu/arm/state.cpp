#include "cpu/arm/state.h"

namespace glassbox::arm {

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
    define(slot::ExclusiveHeld, "exclusive.held", I1, offsetof(State, exclusiveHeld));
    define(slot::ExclusiveAddress, "exclusive.address", I64, offsetof(State, exclusiveAddress));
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
    return layout;
}

}  // namespace glassbox::arm
