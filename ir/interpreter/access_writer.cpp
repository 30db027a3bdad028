// The ProgramWriter's steps for memory accesses.

#include "ir/interpreter/program_writer.h"
#include "ir/reference/evaluate.h"

namespace glassbox::ir {

Step ProgramWriter::accessStep(const Inst& inst, bool isLoad, Type type) const {
    const Place address = placeOf(inst.args[0]);
    const AccessMode mode = inst.accessMode(isLoad);
    return {.action = type.isWord() && mode.usesDataTlb()
                          ? member(isLoad ? Action::Load : Action::Store, type.bits())
                          : (isLoad ? Action::LoadBytes : Action::StoreBytes),
            .bytes = static_cast<u8>(type.bytes()),
            .a = address.offset,
            .aux = std::bit_cast<u16>(mode),
            .imm = address.addend};
}

void ProgramWriter::writeAccess(const Inst& inst) {
    const bool isLoad = inst.isLoad();
    Step step = accessStep(inst, isLoad, isLoad ? inst.type : typeOf(inst.args[1]));
    if (!isLoad) {
        step.b = plain(inst.args[1]);
    } else if (inst.op == Op::Load) {
        step.out = defineResult(std::max<unsigned>(step.bytes, sizeof(u64)));
    } else {
        step.out = writeLiteral({}, step.bytes);
        setPlace(position_, {step.out, true});
    }
    if (inst.accessCondition()) {
        emit({.action = Action::JumpUnless, .a = plain(inst.accessCondition()), .imm = 2});
    }
    emit(step);
}

// These two return where the i1 is.
u16 ProgramWriter::writeEquality(Type type, u16 first, u16 second) {
    constexpr auto kEquals = static_cast<u16>(Predicate::Eq);
    const u16 out = temporary(sizeof(u64));
    if (type.bits() <= 64) {
        emit({.action = member(Action::Compare, type.bits()),
              .out = out,
              .a = first,
              .b = second,
              .aux = kEquals});
    } else {
        const Operation comparison{Op::ICmp, I1, kEquals, 0, {I128, I128}};
        emit({.action = Action::Evaluate, .bytes = sizeof(u64), .out = out, .a = first, .b = second});
        emitPayload(&comparison, sizeof comparison);
    }
    return out;
}

u16 ProgramWriter::writeLinkTest(Value address) {
    const LinkMonitor& monitor = region_->layout->monitor;
    const u16 out = writeEquality(Ptr, plain(address), stateOffset(monitor.addressOffset));
    emit({.action = member(Action::Integer, 1, Op::And),
          .out = out,
          .a = out,
          .b = stateOffset(monitor.isHeldOffset)});
    return out;
}

void ProgramWriter::writeLinkHeld(bool isHeld) {
    copy(stateOffset(region_->layout->monitor.isHeldOffset), {.addend = isHeld ? 1 : 0}, I1);
}

// CPUs run in turn, so separate steps are atomic enough. The result never goes straight to a slot, since the
// store may yet fault.
void ProgramWriter::writeAtomic(const Inst& inst) {
    const auto storeIf = [&](u16 condition, Value value) {
        Step store = accessStep(inst, false, typeOf(value));
        store.b = plain(value);
        emit({.action = Action::JumpUnless, .a = condition, .imm = 2});
        emit(store);
    };
    if (inst.op == Op::StoreConditional) {
        const u16 isLinked = writeLinkTest(inst.args[0]);
        storeIf(isLinked, inst.args[1]);
        writeLinkHeld(false);
        return setPlace(position_, {isLinked, true});
    }
    Step load = accessStep(inst, true, inst.type);
    load.out = temporary(load.bytes);
    emit(load);
    setPlace(position_, {load.out, true});
    if (inst.op == Op::CompareSwap) {
        storeIf(writeEquality(inst.type, load.out, plain(inst.args[1])), inst.args[2]);
    } else {
        copy(stateOffset(region_->layout->monitor.addressOffset), placeOf(inst.args[0]), Ptr);
        writeLinkHeld(true);
    }
}

}  // namespace glassbox::ir
