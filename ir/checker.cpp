#include "ir/checker.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "ir/context.h"
#include "ir/dominators.h"
#include "ir/printer.h"
#include "ir/signature.h"

namespace glassbox::ir {

namespace {

class Checker {
public:
    Checker(const Region& region, const Names& names)
        : region_(region),
          layout_(*region.layout),
          names_(names),
          countsSteps_(region.countsSteps()),
          blockOf_(region.insts.size()),
          unstoredAtStart_(region.blocks.size()),
          stepAtEnd_(region.blocks.size()) {}

    void run() {
        checkLayout();
        flow_.analyse(region_);
        for (block_ = 1; block_ < region_.blocks.size(); ++block_) {
            const auto predecessors = flow_.predecessors(block_);
            require(!predecessors.empty() && predecessors.front().block < block_,
                    "expected an earlier block that leads here, found none");
        }
        dominators_ = {region_, flow_};
        for (block_ = 0; block_ < region_.blocks.size(); ++block_) {
            checkBlock();
        }
        if (countsSteps_) {
            checkLoopsPause();
        }
    }

private:
    // The guest instruction that an op belongs to.
    struct Step {
        Value mark;
        bool changedState = false;
    };

    template <typename... Args>
    [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) const {
        throw Violation{block_, current_, fmt::format(format, std::forward<Args>(args)...)};
    }

    template <typename... Args>
    void require(bool holds, fmt::format_string<Args...> format, Args&&... args) const {
        if (!holds) {
            fail(format, std::forward<Args>(args)...);
        }
    }

    void requireType(std::string_view what, Type expected, Type found) const {
        if (expected != found) {
            fail("{}: expected {}, found {}", what, expected.name(), found.name());
        }
    }

    void checkLayout() {
        require(!region_.blocks.empty(), "a region needs an entry block");
        require(region_.blocks.size() <= Region::kMaxBlocks, "expected at most {} blocks",
                Region::kMaxBlocks);
        unsigned next = 1;
        for (block_ = 0; block_ < region_.blocks.size(); ++block_) {
            const Block& block = region_.blocks[block_];
            require(block.begin == next, "blocks must lie in order");
            require(block.end > block.begin && info(region_.terminator(block_).op).has(kEnds),
                    "expected a terminator at the end of the block, found none");
            for (; next < block.end; ++next) {
                blockOf_[next] = block_;
                current_.index = next;
                require(next == block.begin || !info(region_.insts[next - 1].op).has(kEnds),
                        "expected a new block after a terminator, found this op");
            }
            for (const Edge& edge : region_.edgesOf(region_.terminator(block_))) {
                require(edge.target != 0, "the entry block cannot be a target");
                require(edge.target < region_.blocks.size(), "there is no block {}", edge.target);
            }
            current_ = {};
        }
    }

    Type use(Value value) const {
        if (!value || value.index >= current_.index || region_[value].type.isVoid()) {
            fail("{} is not an earlier value", names_.of(value));
        }
        if (!dominators_.dominates(blockOf_[value.index], block_)) {
            fail("the definition of {} does not dominate this use", names_.of(value));
        }
        return region_[value].type;
    }

    const Slot& slot(SlotId id) const {
        require(id < layout_.slots.size(), "there is no slot {}", id);
        return layout_.slots[id];
    }

    SlotSet checkMap(StateMap map) const {
        require(map.count == 0 || region_.defersState, "a region that defers no state has empty state maps");
        SlotSet seen;
        for (const StateEntry& entry : region_.entries(map)) {
            requireType(slot(entry.slot).name, slot(entry.slot).type, use(entry.value));
            require(!seen.has(entry.slot), "{} is mapped twice", slot(entry.slot).name);
            require(entry.slot != layout_.floatFlags, "the float flags cannot be deferred");
            seen.add(entry.slot);
        }
        return seen;
    }

    void requireMapped(SlotSet needed, SlotSet mapped) const {
        for (const SlotId missing : needed - mapped) {
            fail("expected the state map to hold {}, which has not been stored since an earlier one did",
                 slot(missing).name);
        }
    }

    // A slot that a state map has held is out of date until a put, a helper's map or an edge's stores it.
    void followState(const Inst& inst) {
        if (inst.op == Op::Put) {
            unstored_.remove(inst.aux);
        } else if (inst.op == Op::CallHelper) {
            const SlotSet mapped = checkMap(inst.stateMap());
            requireMapped(unstored_ & slotsSeenBy(*region_.helpers[inst.aux]), mapped);
            unstored_ -= mapped;
        } else if (info(inst.op).has(kMapped)) {
            const SlotSet mapped = checkMap(inst.stateMap());
            requireMapped(unstored_, mapped);
            unstored_ = mapped;
        }
    }

    void checkEdge(const Inst& inst, const Edge& edge) {
        const unsigned parameters = region_.parameterCount(edge.target);
        if (edge.argumentCount != parameters) {
            fail("expected {} arguments for {}, found {}", parameters, names_.ofBlock(edge.target),
                 edge.argumentCount);
        }
        const Inst* parameter = &region_.insts[region_.blocks[edge.target].begin];
        for (const Value argument : region_.arguments(edge)) {
            requireType("argument", (parameter++)->type, use(argument));
        }
        const SlotSet written = checkMap(edge.writes);
        unstoredAtStart_[edge.target] |= unstored_ - written;
        if (inst.op == Op::Call) {
            require(parameters == 0 && !flow_.isMerge(edge.target),
                    "a resume block has no parameters and no other predecessor");
            requireMapped(unstored_, written);
        }
    }

    void checkAccess(const Inst& inst) const {
        const Type pointer = use(inst.args[0]);
        const u16 space = inst.accessMode().space;
        require(space == spaceOf(pointer) || (space == Space::kCode && pointer == Ptr && inst.op == Op::Load),
                "only a plain load through a ptr can fetch, and others use their pointer's space");
        require((inst.isLoad() ? inst.type : use(inst.args[1])) != I1,
                "expected a type that has a form in memory, found i1");
    }

    void checkGuestState(const Inst& inst) const {
        if (inst.op == Op::Get || inst.op == Op::Put || (inst.op == Op::Param && inst.aux != kNoSlot)) {
            requireType(slot(inst.aux).name, slot(inst.aux).type,
                        inst.op == Op::Put ? use(inst.args[0]) : inst.type);
        }
        if (info(inst.op).attribute == Attribute::Array) {
            require(inst.aux < layout_.arrays.size(), "there is no array {}", inst.aux);
            const StateArray& array = layout_.arrays[inst.aux];
            requireType(array.name, array.type, inst.op == Op::PutElement ? use(inst.args[1]) : inst.type);
        }
        if (inst.op >= Op::LoadLinked && inst.op <= Op::Unlink) {
            require(layout_.monitor.exists(), "this guest has no link monitor");
        }
        require(info(inst.op).attribute != Attribute::Command || layout_.floatStack.has_value(),
                "this guest has no float stack");
        require(inst.op != Op::CallHelper || inst.aux < region_.helpers.size(), "there is no such helper");
    }

    void checkTypes(const Inst& inst) const {
        const OpInfo& row = info(inst.op);
        for (const Value operand : inst.operands()) {
            use(operand);
        }
        if (row.attribute == Attribute::Literal) {
            return require(inst.type.isValid(), "expected a valid type");
        }
        const Inst plain = inst.isMark() || inst.op == Op::Call ? inst.atCodeOffset(0) : inst;
        for (unsigned index = row.operandCount; index < kMaxOperands; ++index) {
            require(!plain.args[index], "expected {} operands, found more", row.operandCount);
        }
        if (const std::optional<std::string> error = signatureError(operationOf(region_, inst))) {
            fail("{}", *error);
        }
        if ((row.has(kAtomic) && row.attribute == Attribute::Access) || inst.op == Op::IsLinked) {
            requireType("address", Ptr, use(inst.args[0]));
        }
        if (row.attribute == Attribute::Access) {
            checkAccess(inst);
        }
    }

    void checkReturn() {
        std::vector<std::string> types;
        for (const Inst& result : region_.resultsOf(current_)) {
            types.push_back(region_[result.args[0]].type.name());
        }
        const std::vector<std::string>& expected = resultTypes_ ? *resultTypes_ : resultTypes_.emplace(types);
        require(types == expected, "expected ({}) as in the first return, found ({})",
                fmt::join(expected, ", "), fmt::join(types, ", "));
    }

    // An engine abandons or restarts a guest instruction as a whole.
    void checkSteps(const Inst& inst) {
        const OpInfo& row = info(inst.op);
        require(!row.has(kFaults) || !step_.changedState,
                "an instruction may be restarted here, so it cannot have changed state yet");
        if (inst.isMark()) {
            latestMark_ = current_;
            step_ = {current_};
        }
        require(step_.mark || !(row.has(kFaults) || inst.op == Op::CallHelper || inst.op == Op::Trap),
                "expected a mark earlier in the block, found none");
        step_.changedState |= row.has(kChanges);
    }

    // An instruction reaches into a block if every way there comes from it, and no other lies between.
    Step stepAtStart() const {
        Step step{latestMark_};
        for (const auto& predecessor : flow_.predecessors(block_)) {
            const Step& before = stepAtEnd_[predecessor.block];
            if (before.mark != latestMark_ || region_.terminator(predecessor.block).op == Op::Call) {
                return {};
            }
            step.changedState |= before.changedState;
        }
        return step;
    }

    void checkBlock() {
        const Block& block = region_.blocks[block_];
        const unsigned firstOp = block.begin + region_.parameterCount(block_);
        step_ = stepAtStart();
        unstored_ = unstoredAtStart_[block_];
        for (current_ = Value{block.begin}; current_.index < block.end; ++current_.index) {
            const Inst& inst = region_[current_];
            require(inst.op != Op::Param || current_.index < firstOp, "parameters come first in a block");
            require(region_.insts[current_.index - 1].op != Op::Result || inst.op == Op::Result ||
                        inst.op == Op::Return,
                    "only a return can follow a result");
            checkTypes(inst);
            checkGuestState(inst);
            followState(inst);
            for (const Edge& edge : region_.edgesOf(inst)) {
                checkEdge(inst, edge);
            }
            if (inst.op == Op::Return) {
                checkReturn();
            }
            if (countsSteps_) {
                checkSteps(inst);
            }
        }
        stepAtEnd_[block_] = step_;
        current_ = {};
    }

    // Peels off the blocks that pause or leave; a loop that cannot pause is what remains.
    void checkLoopsPause() {
        std::vector<unsigned> waysOn(region_.blocks.size());
        std::vector<BlockId> peeled;
        for (block_ = 0; block_ < region_.blocks.size(); ++block_) {
            const Block& block = region_.blocks[block_];
            const bool pauses = std::any_of(
                &region_.insts[block.begin], &region_.insts[block.end - 1] + 1,
                [](const Inst& inst) { return inst.op == Op::Checkpoint || inst.op == Op::Call; });
            waysOn[block_] = pauses ? 0 : region_.terminator(block_).edgeCount();
            if (waysOn[block_] == 0) {
                peeled.push_back(block_);
            }
        }
        for (std::size_t index = 0; index < peeled.size(); ++index) {
            for (const auto& predecessor : flow_.predecessors(peeled[index])) {
                if (waysOn[predecessor.block] != 0 && --waysOn[predecessor.block] == 0) {
                    peeled.push_back(predecessor.block);
                }
            }
        }
        for (block_ = 0; block_ < region_.blocks.size(); ++block_) {
            require(waysOn[block_] == 0, "leads to a loop without a checkpoint");
        }
    }

    const Region& region_;
    const StateLayout& layout_;
    const Names& names_;
    const bool countsSteps_;
    ControlFlow flow_;
    Dominators dominators_;
    std::vector<BlockId> blockOf_;
    std::vector<SlotSet> unstoredAtStart_;
    std::vector<Step> stepAtEnd_;
    std::optional<std::vector<std::string>> resultTypes_;

    BlockId block_ = 0;
    Value current_;
    SlotSet unstored_;
    Value latestMark_;
    Step step_;
};

}  // namespace

std::optional<Violation> findViolation(const Region& region, const Names& names) {
    try {
        Checker{region, names}.run();
        return std::nullopt;
    } catch (const Violation& violation) {
        return violation;
    }
}

std::optional<std::string> check(const Region& region) {
    const Names numbers;
    const std::optional<Violation> violation = findViolation(region, numbers);
    if (!violation) {
        return std::nullopt;
    }
    return violation->op ? fmt::format("{} ({}): {}", numbers.of(violation->op),
                                       info(region[violation->op].op).text, violation->cause)
                         : fmt::format("{}: {}", numbers.ofBlock(violation->block), violation->cause);
}

void verify(const Region& region, std::string_view stage) {
    if (const std::optional<std::string> error = check(region)) {
        throw std::logic_error(fmt::format("bad IR after {}: {}\n{}", stage, *error, print(region)));
    }
}

}  // namespace glassbox::ir
