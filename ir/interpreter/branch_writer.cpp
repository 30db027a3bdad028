// ProgramWriter: jumps, branches, exits and traps.

#include "ir/interpreter/program_writer.h"

namespace glassbox::ir {

void ProgramWriter::land(std::size_t jump) { steps_[jump].imm = static_cast<i32>(steps_.size() - jump); }

// No value is in a slot by now, unless the edge is empty.
void ProgramWriter::writeEdge(const Edge& edge, bool isLast) {
    writeState(edge.writes);
    std::vector<u16> staged;  // An argument may be one of the parameters being replaced.
    for (const Value argument : region_->arguments(edge)) {
        staged.push_back(temporary(typeOf(argument).bytes()));
        copy(staged.back(), placeOf(argument), typeOf(argument));
    }
    Value parameter{region_->blocks[edge.target].begin};
    for (const u16 offset : staged) {
        copy(placeOf(parameter).offset, {offset}, typeOf(parameter));
        ++parameter.index;
    }
    if (!isLast || edge.target != block_ + 1) {
        jumps_.emplace_back(emit({Action::Jump}), edge.target);
    }
}

void ProgramWriter::writeBranch(const Inst& inst) {
    const auto edges = region_->edgesOf(inst);
    const auto isEmpty = [](const Edge& edge) { return edge.argumentCount == 0 && edge.writes.count == 0; };
    const bool areEmpty = std::ranges::all_of(edges, isEmpty);
    vacateState(position_.index + (areEmpty ? 1 : 0));
    if (inst.op == Op::Jump) {
        return writeEdge(edges[0], true);
    }
    const std::size_t skip = emit({.action = Action::JumpUnless, .a = plain(inst.args[0])});
    if (areEmpty && edges[1].target > block_) {
        jumps_.emplace_back(skip, edges[1].target);
        return writeEdge(edges[0], true);
    }
    writeEdge(edges[0], false);
    land(skip);
    writeEdge(edges[1], true);
}

void ProgramWriter::writeExit(const Inst& inst) {
    const bool leaves = inst.op == Op::Exit && inst.exitKind() == ExitKind::Leave;
    const Place target = placeOf(inst.args[0]);
    emit({.action = Action::Exit,
          .b = target.offset,
          .aux = static_cast<u16>(leaves ? Stop::Left : Stop::Jumped),
          .imm = target.addend});
}

void ProgramWriter::writeTrap(const Inst& inst) {
    const bool isConditional = inst.op == Op::TrapIf;
    const std::size_t skip =
        isConditional ? emit({.action = Action::JumpUnless, .a = plain(inst.args[0])}) : 0;
    const Place detail = placeOf(inst.operands().back());
    emit({.action = Action::Trap,
          .a = plain(inst.args[isConditional ? 1 : 0]),
          .b = detail.offset,
          .imm = detail.addend});
    if (isConditional) {
        land(skip);
    }
}

}  // namespace glassbox::ir
