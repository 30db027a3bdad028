// ProgramWriter: the look at a whole region that comes before any step is written.

#include "ir/interpreter/program_writer.h"
#include "ir/page.h"

namespace glassbox::ir {

void ProgramWriter::findUses() {
    // A result can go straight to its slot if nothing between it and the put could notice.
    std::array<u16, kMaxSlots> lastTouched{};
    u16 lastBarrier = 0;
    for (u16 position = 1; position < region_->instCount(); ++position) {
        const Inst& inst = region_->insts[position];
        const OpInfo& row = info(inst.op);
        const auto use = [&](Value value) { facts_[value.index].lastUse = position; };
        const auto useMap = [&](StateMap map) {
            std::ranges::for_each(region_->entries(map), use, &StateEntry::value);
        };
        if (const FlagRun run = inst.op == Op::Put && region_->layout->conditionFlags.has(inst.aux)
                                    ? findFlagRun(position)
                                    : FlagRun{};
            run.length != 0) {
            use(run.first);
            use(run.second);
            facts_[position].startsFlagRun = true;
            flagRuns_.push_back(run);
            for (unsigned left = run.length; left > 0; --left, ++position) {
                lastTouched[region_->insts[position].aux] = position;
            }
            --position;
            continue;
        }
        std::ranges::for_each(inst.operands(), use);
        if (inst.op == Op::Put) {
            const Inst& source = (*region_)[inst.args[0]];
            for (const Value value :
                 {inst.args[0], source.op == Op::ZExt && source.type.isWord() ? source.args[0] : Value{}}) {
                if (value.index >= lastBarrier && value.index > lastTouched[inst.aux] &&
                    inst.aux != region_->layout->floatFlags) {
                    facts_[value.index].destination = inst.aux;
                }
            }
        }
        if (row.attribute == Attribute::Slot) {
            lastTouched[inst.aux] = position;
        } else if (row.has(kEffect) && !row.has(kRaises)) {
            lastBarrier = position;
            hasFarMarks_ |= inst.isMark() && static_cast<u32>(inst.codeOffset()) >= kPageSize;
            if (row.has(kMapped)) {
                useMap(inst.stateMap());
            }
            for (const Edge& edge : region_->edgesOf(inst)) {
                hasLoops_ |= region_->blocks[edge.target].begin <= position;
                useMap(edge.writes);
                std::ranges::for_each(region_->arguments(edge), use);
            }
        }
    }
}

}  // namespace glassbox::ir
