// ProgramWriter: the puts of a guest's condition flags, which become one step between them.

#include "ir/interpreter/program_writer.h"

namespace glassbox::ir {

// The longest run of puts from here whose values are constants, or compare one value with zero or with one
// other.
ProgramWriter::FlagRun ProgramWriter::findFlagRun(unsigned position) const {
    const StateLayout& layout = *region_->layout;
    FlagRun run;
    for (; run.length < run.choices.flags.size(); ++run.length) {
        const Inst& put = region_->insts[position + run.length];
        if (put.op != Op::Put || !layout.conditionFlags.has(put.aux)) {
            break;
        }
        const Inst& source = (*region_)[put.args[0]];
        const unsigned offset = slotOffset(put.aux) - slotOffset(region_->insts[position].aux);
        unsigned answer = FlagChoices::kFalse + (source.literal() & 1);
        if (source.op == Op::ICmp) {
            const Inst& second = (*region_)[source.args[1]];
            const bool isZero = second.op == Op::Const && second.literal() == 0;
            if ((run.first && run.first != source.args[0]) ||
                (!isZero && run.second && run.second != source.args[1]) || offset > UINT8_MAX) {
                break;
            }
            run.first = source.args[0];
            run.second = isZero ? run.second : source.args[1];
            answer = source.aux + (isZero ? FlagChoices::kAgainstZero : 0);
        } else if (source.op != Op::Const || offset > UINT8_MAX) {
            break;
        }
        run.choices.flags[run.length] = {static_cast<u8>(answer), static_cast<u8>(offset)};
    }
    return run.first && run.length > 1 && typeOf(run.first) != I1 ? run : FlagRun{};
}

void ProgramWriter::writeFlagRun(const FlagRun& run) {
    const u16 out = slotOffset((*region_)[position_].aux);
    for (unsigned index = 0; index < run.length && !inSlots_.empty(); ++index) {
        const unsigned offset = out + run.choices.flags[index].offset;
        vacate(offset, offset + 1, position_.index);
    }
    const Place second = placeOf(run.second);
    emit({.action = member(Action::Flags, typeOf(run.first).bits()),
          .bytes = static_cast<u8>(run.length),
          .out = out,
          .a = plain(run.first),
          .b = second.offset,
          .imm = second.addend});
    emitPayload(&run.choices, sizeof run.choices);
    position_.index += run.length - 1;
}

}  // namespace glassbox::ir
