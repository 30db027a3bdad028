#include "cpu/arm/a64/decoder.h"

#include "cpu/arm/a64/simd/tables.h"
#include "cpu/arm/a64/tables.h"
#include "cpu/arm/helpers.h"

namespace glassbox::arm::a64 {
namespace {

using FlowKind = emu::Lifter::Flow::Kind;

// Sorts the rows by the bits that best tell them apart, so that a lookup tries only a few.
class RowIndex {
public:
    RowIndex() {
        std::vector<Rows> tables = simdTables();
        tables.insert(tables.end(), {arithmeticRows(), logicRows(), branchRows(), loadStoreRows(),
                                     atomicRows(), structureRows(), systemRows(), systemRegisterRows()});
        for (const Rows table : tables) {
            rows_.insert(rows_.end(), table.begin(), table.end());
        }
        for (const Row& row : rows_) {
            const unsigned free = keyOf(~row.pattern.mask);
            unsigned choice = 0;
            do {  // Every subset of the free bits.
                buckets_[keyOf(row.pattern.bits) | choice].push_back(&row);
                choice = (choice - free) & free;
            } while (choice != 0);
        }
    }

    Rows rows() const { return rows_; }
    const Row* find(u32 word) const {
        for (const Row* row : buckets_[keyOf(word)]) {
            if (row->pattern.matches(word)) {
                return row;
            }
        }
        return nullptr;
    }

private:
    static constexpr unsigned keyOf(u32 word) {
        return bitField(word, 24, 6) << 7 | bitField(word, 21, 1) << 6 | bitField(word, 10, 6);
    }

    std::vector<Row> rows_;
    std::vector<std::vector<const Row*>> buckets_{keyOf(~u32{0}) + 1};
};

const RowIndex& rowIndex() {
    static const RowIndex kIndex;
    return kIndex;
}

// Arm ARM C4.1: these two bits select SIMD and FP data processing, and the loads and stores of V registers.
constexpr bool usesVectorRegisters(u32 word) { return bitField(word, 26, 2) == 0b11; }

// Many reserved encodings are refused by their translator, so only a trial can tell.
bool isAllocated(Translator& t, const Row& row, u32 word) {
    ir::Region scratch;
    scratch.reset(*t.region().layout);
    emu::Lifter lifter{scratch, t.flow().mode()};
    lifter.beginBlock();
    Translator trial{lifter, t.model(), t.systemRegisters()};
    row.translate(trial, word);
    return lifter.flow().kind != FlowKind::Trap;
}

void translateInstruction(Translator& t, u32 word) {
    if (t.mode().illegalState) {
        return t.raise(ExceptionClass::IllegalState);
    }
    const Row* row = decode(word);
    if (row == nullptr) {
        return t.undefined();
    }
    if (usesVectorRegisters(word) && !t.mode().fpEnabled) {
        return isAllocated(t, *row, word) ? t.raise(ExceptionClass::FpAccess, iss::kAlwaysCondition)
                                          : t.undefined();
    }
    row->translate(t, word);
}

Value destination(Translator& t) {
    const emu::Lifter::Flow flow = t.flow().flow();
    if (flow.target) {
        return flow.target;
    }
    const Value next = t.flow().address(4);
    switch (flow.kind) {
        case FlowKind::Jump:
        case FlowKind::Call: return t.flow().address(flow.delta);
        case FlowKind::Branch: return t.select(flow.condition, t.flow().address(flow.delta), next);
        default: return next;
    }
}

// The step makes its exception pending. That is a change of mode, so wherever the instruction goes, it
// leaves.
void finishStep(Translator& t, u32 word) {
    const u32 stepped = iss::kSteppedValid | (isLoadExclusive(word) ? iss::kSteppedLoadExclusive : 0);
    t.callHelper(helper::kFinishStep, t.constant(I64, stepped));
    t.flow().leave(destination(t));
}

}  // namespace

Rows allRows() { return rowIndex().rows(); }

const Row* decode(u32 word) { return rowIndex().find(word); }

void translate(Translator& t, u32 word) {
    const Mode mode = t.mode();
    if (mode.stepIsPending) {
        return t.flow().trap(syndromeFrom(mode.el, ExceptionClass::SoftwareStep, fault::kDebug));
    }
    if (mode.checksBreakpoints) {
        t.callHelper(helper::kCheckBreakpoints);
    }
    translateInstruction(t, word);
    if (mode.stepsOnce && t.flow().flow().kind != FlowKind::Trap) {
        finishStep(t, word);
    }
}

}  // namespace glassbox::arm::a64
