#include "ir/checker.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "ir/control_flow.h"
#include "ir/printer.h"
#include "ir/run_ahead.h"
#include "ir/signature.h"

namespace glassbox::ir {

namespace {

struct Violation {
    std::string text;
};

class Checker {
public:
    explicit Checker(const Region& region) : region_(region), blockOf_(region.insts.size()) {}

    void run() {
        checkLayout();
        flow_.analyse(region_);
        findDominators();
        for (block_ = 0; block_ < region_.blocks.size(); ++block_) {
            checkBlock();
        }
        checkLoopsPause();
    }

private:
    template <typename... Args>
    void require(bool holds, fmt::format_string<Args...> format, Args&&... args) const {
        if (!holds) {
            const std::string place =
                current_ ? fmt::format("%{} ({})", current_.index, info(region_[current_].op).text)
                         : fmt::format("b{}", block_);
            throw Violation{place + ": " + fmt::format(format, std::forward<Args>(args)...)};
        }
    }

    void requireType(std::string_view what, Type expected, Type found) const {
        if (expected != found) {
            require(false, "{}: expected {}, found {}", what, expected.name(), found.name());
        }
    }

    void checkLayout() {
        require(!region_.blocks.empty(), "a region needs an entry block");
        unsigned next = 1;
        for (block_ = 0; block_ < region_.blocks.size(); ++block_) {
            const Block& block = region_.blocks[block_];
            require(block.begin == next && block.end > block.begin, "blocks must be non-empty and in order");
            for (; next < block.end; ++next) {
                blockOf_[next] = block_;
                require(info(region_.insts[next].op).has(kEnds) == (next + 1 == block.end),
                        "expected one terminator, as the last op");
            }
            for (const Edge& edge : region_.edgesOf(region_.terminator(block_))) {
                require(edge.target != 0 && edge.target < region_.blocks.size(), "b{} cannot be a target",
                        edge.target);
            }
        }
    }

    // An engine may enter at a call's resume block, so that is a root of its own.
    bool isRoot(BlockId block) const {
        return block == 0 || region_.terminator(flow_.predecessors(block).front().block).op == Op::Call;
    }

    // Cooper, Harvey and Kennedy's iteration, with kAboveRoots as the common ancestor of the roots.
    void findDominators() {
        dominator_.assign(region_.blocks.size(), kUnknown);
        for (bool changed = true; std::exchange(changed, false);) {
            for (block_ = 0; block_ < region_.blocks.size(); ++block_) {
                const auto predecessors = flow_.predecessors(block_);
                require(block_ == 0 || (!predecessors.empty() && predecessors.front().block < block_),
                        "expected a predecessor among the earlier blocks");
                int common = isRoot(block_) ? kAboveRoots : predecessors.front().block;
                for (const auto& predecessor : predecessors) {
                    for (int other = predecessor.block;
                         dominator_[predecessor.block] != kUnknown && other != common;) {
                        int& later = other > common ? other : common;
                        later = dominator_[later];
                    }
                }
                changed |= std::exchange(dominator_[block_], common) != common;
            }
        }
    }

    Type use(Value value) const {
        require(value && value.index < current_.index && !region_[value].type.isVoid(),
                "%{} is not an earlier value", value.index);
        int block = block_;
        while (block > blockOf_[value.index]) {
            block = dominator_[block];
        }
        require(block == blockOf_[value.index], "the definition of %{} does not dominate this use",
                value.index);
        return region_[value].type;
    }

    const Slot& slot(SlotId id) const {
        require(id < region_.layout->slots.size(), "there is no slot {}", id);
        return region_.layout->slots[id];
    }

    void checkMap(StateMap map) const {
        SlotSet seen;
        for (const StateEntry& entry : region_.entries(map)) {
            requireType(slot(entry.slot).name, slot(entry.slot).type, use(entry.value));
            require(!seen.has(entry.slot), "{} is mapped twice", slot(entry.slot).name);
            seen.add(entry.slot);
        }
    }

    void checkEdge(const Inst& inst, const Edge& edge) const {
        const unsigned parameters = region_.parameterCount(edge.target);
        require(edge.argumentCount == parameters, "expected {} arguments for b{}, found {}", parameters,
                edge.target, edge.argumentCount);
        const Inst* parameter = &region_.insts[region_.blocks[edge.target].begin];
        for (const Value argument : region_.arguments(edge)) {
            requireType("argument", (parameter++)->type, use(argument));
        }
        checkMap(edge.writes);
        require(inst.op != Op::Call || (parameters == 0 && !flow_.isMerge(edge.target)),
                "a resume block has no parameters and no other predecessor");
    }

    void checkTypes(const Inst& inst) const {
        for (const Value operand : inst.operands()) {
            use(operand);
        }
        if (info(inst.op).attribute != Attribute::Literal) {
            for (unsigned index = info(inst.op).operandCount; index < kMaxOperands; ++index) {
                require(!inst.args[index], "expected {} operands, found more", info(inst.op).operandCount);
            }
            const std::optional<std::string> error = signatureError(operationOf(region_, inst));
            require(!error, "{}", error.value_or(""));
        }
        if (inst.op == Op::Get || inst.op == Op::Put || (inst.op == Op::Param && inst.aux != kNoSlot)) {
            requireType(slot(inst.aux).name, slot(inst.aux).type,
                        inst.op == Op::Put ? use(inst.args[0]) : inst.type);
        }
        if (info(inst.op).attribute == Attribute::Access) {
            requireType("address", inst.accessMode().port != 0 ? PtrIo : Ptr, use(inst.args[0]));
            require((inst.isLoad() ? inst.type : use(inst.args[1])) != I1, "an i1 has no form in memory");
        }
        if (info(inst.op).attribute == Attribute::Array) {
            require(inst.aux < region_.layout->arrays.size(), "there is no array {}", inst.aux);
            const StateArray& array = region_.layout->arrays[inst.aux];
            requireType(array.name, array.type, inst.op == Op::PutElement ? use(inst.args[1]) : inst.type);
        }
        require(!runsAhead(inst.op) || (std::has_single_bit(inst.imm) && inst.imm <= sizeof(u64)),
                "expected elements of 1, 2, 4 or 8 bytes, found {}", inst.imm);
        require(inst.op != Op::CallHelper || inst.aux < region_.helpers.size(), "there is no such helper");
    }

    void checkBlock() {
        const Block& block = region_.blocks[block_];
        const unsigned firstOp = block.begin + region_.parameterCount(block_);
        bool marked = false;
        bool changedState = false;  // Since the latest mark.
        for (current_ = Value{block.begin}; current_.index < block.end; ++current_.index) {
            const Inst& inst = region_[current_];
            const OpInfo& row = info(inst.op);
            require(inst.op != Op::Param || current_.index < firstOp, "parameters come first in a block");
            checkTypes(inst);
            if (row.has(kMapped)) {
                checkMap(inst.stateMap());
            }
            for (const Edge& edge : region_.edgesOf(inst)) {
                checkEdge(inst, edge);
            }
            require(!row.has(kFaults) || !changedState,
                    "an instruction may be restarted here, so it cannot have changed state yet");
            marked |= row.attribute == Attribute::Offset;
            require(marked || !(row.has(kFaults) || inst.op == Op::CallHelper || inst.op == Op::Trap),
                    "expected a mark earlier in the block");
            changedState =
                row.attribute != Attribute::Offset &&
                (changedState || inst.op == Op::Put || inst.op == Op::PutElement || runsAhead(inst.op));
        }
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

    static constexpr int kAboveRoots = -1;
    static constexpr int kUnknown = -2;

    const Region& region_;
    ControlFlow flow_;
    std::vector<BlockId> blockOf_;
    std::vector<int> dominator_;
    BlockId block_ = 0;
    Value current_;
};

}  // namespace

std::optional<std::string> check(const Region& region) {
    try {
        Checker{region}.run();
        return std::nullopt;
    } catch (const Violation& violation) {
        return violation.text;
    }
}

void verify(const Region& region, std::string_view stage) {
    if (const std::optional<std::string> error = check(region)) {
        throw std::logic_error(fmt::format("bad IR after {}: {}\n{}", stage, *error, print(region)));
    }
}

}  // namespace glassbox::ir
