#include "cpu/arm/state.h"

#include "ir/float_policy.h"

namespace glassbox::arm {

namespace {

constexpr unsigned kElShift = 2;

constexpr u64 bitIf(bool truth, unsigned position) { return truth ? u64{1} << position : 0; }

// Doing it twice undoes it.
void exchangeBank(State& state, ProcessorMode mode) {
    const Bank& bank = bankOf(mode);
    for (unsigned number = bank.firstOwn(); number < kAarch32Registers; ++number) {
        std::swap(state.x[number], state.x[bank.homeOf(number)]);
    }
    if (bank.spsr) {
        std::swap(state.spsr, state.bankedSpsrs[*bank.spsr]);
    }
}

// FPCompare().
constexpr u32 nzcvOf(ir::Order order) {
    switch (order) {
        case ir::Order::Less: return 0b1000;
        case ir::Order::Equal: return 0b0110;
        case ir::Order::Greater: return 0b0010;
        default: return 0b0011;
    }
}

}  // namespace

u64 State::pstate() const {
    const u64 shared =
        bitIf(softwareStep, pstate::kSoftwareStepBit) | bitIf(illegalState, pstate::kIllegalStateBit) | daif;
    if (!aarch32) {
        return shared | nzcv() | el << kElShift | bitIf(usesSpEl1, 0);
    }
    return shared | apsr() | (itState & 3) << 25 | itState >> 2 << 10 |
           bitIf(bigEndian, pstate::kBigEndianBit) | bitIf(thumb, pstate::kThumbBit) |
           static_cast<u64>(processorMode);
}

void State::setPstate(u64 value) {
    const u64 modeBits = value & pstate::kModeBits;
    aarch32 = el1IsAarch32 || hasMode(modeBits);
    const u64 narrow = aarch32 ? value : 0;
    setApsr(narrow);
    setNzcv(value);
    thumb = bitSet(narrow, pstate::kThumbBit);
    bigEndian = bitSet(narrow, pstate::kBigEndianBit);
    itState = thumb ? bitField(value, 10, 6) << 2 | bitField(value, 25, 2) : 0;
    itState = (itState & 0xf) != 0 ? itState : 0;  // A condition with no block is reserved.
    softwareStep = !el1IsAarch32 && bitSet(value, pstate::kSoftwareStepBit);
    illegalState = bitSet(value, pstate::kIllegalStateBit);
    daif = value & (aarch32 ? pstate::kAif : pstate::kDaif);
    if (!aarch32) {
        el = bitField(value, kElShift, 1);
        selectStackPointer(el != 0 && bitSet(value, 0));
    } else if (hasMode(modeBits)) {
        enterMode(static_cast<ProcessorMode>(modeBits));
    }
}

u64 State::apsr() const {
    return nzcv() | bitIf(q, pstate::kQBit) |
           (ge & pstate::kGeBitOfEachByte) * pstate::kEachByte >> 24 << pstate::kGeShift;
}

void State::setApsr(u64 value) {
    setNzcv(value);
    q = bitSet(value, pstate::kQBit);
    ge = 0;
    for (unsigned byte = 0; byte < sizeof ge; ++byte) {
        ge |= bitSet(value, pstate::kGeShift + byte) ? 0xffU << 8 * byte : 0;
    }
}

bool State::hasMode(u64 modeBits) const {
    return el1IsAarch32 ? findBank(modeBits) != nullptr : modeBits == static_cast<u64>(ProcessorMode::User);
}

void State::enterMode(ProcessorMode mode) {
    if (mode != processorMode) {
        exchangeBank(*this, processorMode);
        exchangeBank(*this, mode);
        processorMode = mode;
    }
    el = mode != ProcessorMode::User ? 1 : 0;
    selectStackPointer(mode != ProcessorMode::User && mode != ProcessorMode::System);
}

u64& State::spsrOf(ProcessorMode mode) {
    const std::optional<u8> place = placeOfSpsr(mode, processorMode);
    return place ? bankedSpsrs[*place] : spsr;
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

u64 State::fpsr() const {
    const u32 nzcv =
        fpscrFlags == fpsr::kFlagsInOrder ? nzcvOf(ir::Order{floatOrder}) << pstate::kNzcvShift : fpscrFlags;
    return floatFlags | nzcv | bitIf(saturated != VectorRegister{}, fpsr::kQcBit);
}

void State::setFpsr(u64 value) {
    floatFlags = value & fpsr::kFlags;
    fpscrFlags = value & fpsr::kNzcv;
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
    const auto defineArray = [&](SlotId first, unsigned count, const char* stem, Type type,
                                 std::size_t offset) {
        for (unsigned index = 0; index < count; ++index) {
            define(first + index, stem + std::to_string(index), type, offset + index * type.bytes());
        }
    };
    defineArray(slot::X0, 31, "x", I64, offsetof(State, x));
    defineArray(slot::V0, 32, "v", I64x2, offsetof(State, vectors));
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
    define(slot::Q, "q", I1, offsetof(State, q));
    define(slot::Ge, "ge", I32, offsetof(State, ge));
    define(slot::Thumb, "thumb", I1, offsetof(State, thumb));
    define(slot::ItState, "itstate", I8, offsetof(State, itState));
    define(slot::FpscrFlags, "fpsr.nzcv", I32, offsetof(State, fpscrFlags));
    define(slot::FloatOrder, "fpsr.order", I32, offsetof(State, floatOrder));
    define(slot::Fpexc, "fpexc", I64, offsetof(State, fpexc));
    define(slot::Dacr, "dacr", I64, offsetof(State, dacr));
    define(slot::BigEndian, "big_endian", I1, offsetof(State, bigEndian));
    define(slot::UsesPrefetch, "uses_prefetch", I1, offsetof(State, usesPrefetch));
    defineArray(slot::BankedSpsr0, kBankedSpsrs, "banked_spsr", I64, offsetof(State, bankedSpsrs));
    defineArray(slot::Dbgbvr0, kBreakpoints, "dbgbvr", I64, offsetof(State, dbgbvr));
    defineArray(slot::Dbgwvr0, kWatchpoints, "dbgwvr", I64, offsetof(State, dbgwvr));
    layout.monitor = {offsetof(State, exclusiveAddress), offsetof(State, exclusiveHeld)};
    return layout;
}

}  // namespace glassbox::arm
