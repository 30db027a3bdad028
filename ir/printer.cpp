#include "ir/printer.h"

#include <fmt/format.h>

#include "ir/context.h"
#include "ir/extended.h"
#include "ir/float_policy.h"
#include "ir/float_stack.h"
#include "ir/signature.h"

namespace glassbox::ir {

namespace {

using Words = std::vector<std::string>;

void addAccessMode(Words& words, AccessMode mode) {
    if (mode.alignLog2 != 0) {
        words.push_back(fmt::format("align {}", 1U << mode.alignLog2));
    }
    if (mode.otherPrivilege != 0) {
        words.emplace_back("otherprivilege");
    }
    if (mode.space == Space::kCode) {
        words.emplace_back("fetch");
    }
    if (mode.forWrite != 0) {
        words.emplace_back("forwrite");
    }
    if (mode.tag != 0) {
        words.push_back(fmt::format("tag {:#x}", +mode.tag));
    }
}

class Printer {
public:
    Printer(const Region& region, const Names& names) : region_(region), names_(names) {}

    std::string instruction(Value value) const {
        const Inst& inst = region_[value];
        const OpInfo& row = info(inst.op);
        const Words arguments = argumentsOf(value);
        const std::string name = inst.type.isVoid() ? "" : names_.of(value);
        std::string text = fmt::format("{}{}{}{}{}", name, name.empty() ? "" : " = ", row.text,
                                       arguments.empty() ? "" : " ", fmt::join(arguments, ", "));
        if (inst.type != impliedType(row.result, typesOf(inst))) {
            text += " : " + inst.type.name();
        }
        return row.has(kMapped) ? text + stateMap(inst.stateMap()) : text;
    }

    bool hasLine(Value value) const {
        const Op op = region_[value].op;
        return op == Op::Const ? names_.of(value).starts_with('%')
                               : op != Op::Nop && op != Op::Param && op != Op::Result;
    }

    std::string heading(BlockId block) const {
        Words words;
        for (unsigned count = 0, all = region_.parameterCount(block); count < all; ++count) {
            const Value value{static_cast<u16>(region_.blocks[block].begin + count)};
            const SlotId mirror = region_[value].aux;
            words.push_back(fmt::format("{}: {}{}", names_.of(value), region_[value].type.name(),
                                        mirror == kNoSlot ? "" : " in " + slotName(mirror)));
        }
        return block == 0 ? fmt::format("region {}({}) {{", names_.region, fmt::join(words, ", "))
                          : names_.ofBlock(block) + inParentheses(words) + ":";
    }

private:
    static std::string inParentheses(const Words& words) {
        return words.empty() ? "" : fmt::format("({})", fmt::join(words, ", "));
    }

    Operation typesOf(const Inst& inst) const {
        return info(inst.op).attribute == Attribute::Literal ? Operation{} : operationOf(region_, inst);
    }

    const std::string& slotName(SlotId slot) const { return region_.layout->slots.at(slot).name; }

    Words namesOf(std::span<const Value> values) const {
        Words words;
        for (const Value value : values) {
            if (std::string name = names_.of(value); !name.empty()) {
                words.push_back(std::move(name));
            }
        }
        return words;
    }

    std::string stateMap(StateMap map) const {
        Words entries;
        for (const StateEntry& entry : region_.entries(map)) {
            entries.push_back(fmt::format("{}: {}", slotName(entry.slot), names_.of(entry.value)));
        }
        return entries.empty() ? "" : fmt::format(" {{{}}}", fmt::join(entries, ", "));
    }

    std::string edgeText(const Edge& edge) const {
        return (edge.rare ? "rare " : "") + names_.ofBlock(edge.target) +
               inParentheses(namesOf(region_.arguments(edge))) + stateMap(edge.writes);
    }

    // The operands, with the attribute before or after them.
    Words argumentsOf(Value value) const {
        const Inst& inst = region_[value];
        Words words = namesOf(inst.operands());
        const auto lead = [&](std::string_view word) { words.emplace(words.begin(), word); };
        switch (info(inst.op).attribute) {
            case Attribute::Plain:
            case Attribute::Mirror: break;
            case Attribute::Literal:
                lead(inst.op == Op::Const ? hexadecimal(region_.constant(inst))
                                          : fmt::format("{:#x}", static_cast<i64>(inst.literal())));
                break;
            case Attribute::Offset: lead(fmt::format("{:#x}", static_cast<u32>(inst.codeOffset()))); break;
            case Attribute::Slot: lead(slotName(inst.aux)); break;
            case Attribute::Array: lead(region_.layout->arrays.at(inst.aux).name); break;
            case Attribute::Access: addAccessMode(words, inst.accessMode()); break;
            case Attribute::Helper: lead(region_.helpers.at(inst.aux)->name); break;
            case Attribute::ExitKind: lead(kExitKindNames.at(inst.aux)); break;
            case Attribute::Predicate: lead(kPredicateNames.at(inst.aux)); break;
            case Attribute::Lane: words.push_back(std::to_string(inst.aux)); break;
            case Attribute::Number: words.push_back(fmt::format("{:#x}", inst.imm)); break;
            case Attribute::Function: {
                const auto task = extended::Task::unpack(inst.aux);
                lead(fmt::format("{}.{}", extended::kFunctionNames.at(static_cast<unsigned>(task.function)),
                                 extended::kFormatNames.at(static_cast<unsigned>(task.format))));
                break;
            }
            case Attribute::Command: lead(stack::describe(stack::Command::unpack(inst.imm))); break;
            case Attribute::Relations: lead(describeRelations(inst.imm)); [[fallthrough]];
            case Attribute::Policy:
                for (const std::string_view word : describe(FloatPolicy::unpack(inst.aux))) {
                    words.emplace_back(word);
                }
                break;
            case Attribute::OneEdge:
            case Attribute::TwoEdges:
                for (const Edge& edge : region_.edgesOf(inst)) {
                    words.push_back(edgeText(edge));
                }
                break;
        }
        if (inst.op == Op::Call) {
            words.push_back(fmt::format("{:#x}", static_cast<u32>(inst.codeOffset())));
        } else if (inst.op == Op::Return) {
            for (const Inst& result : region_.resultsOf(value)) {
                words.push_back(names_.of(result.args[0]));
            }
        }
        return words;
    }

    const Region& region_;
    const Names& names_;
};

}  // namespace

std::string hexadecimal(const Bits& bits) {
    const std::string digits = fmt::format("{:016x}", fmt::join(bits.words.rbegin(), bits.words.rend(), ""));
    return "0x" + digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1));
}

std::string print(const Region& region, Value value) { return Printer{region, {}}.instruction(value); }

std::vector<PrintedLine> printLines(const Region& region, const Names& names) {
    const Printer printer{region, names};
    std::vector<PrintedLine> lines;
    std::optional<i32> offset;
    for (BlockId block = 0; block < region.blockCount(); ++block) {
        lines.push_back({.text = printer.heading(block)});
        for (Value op{region.blocks[block].begin}; op.index < region.blocks[block].end; ++op.index) {
            offset = region[op].isMark() ? region[op].codeOffset() : offset;
            if (printer.hasLine(op)) {
                lines.push_back({op, offset, "  " + printer.instruction(op)});
            }
        }
    }
    lines.push_back({.text = "}"});
    return lines;
}

std::string print(const Region& region, const Names& names) {
    std::string text;
    for (const PrintedLine& line : printLines(region, names)) {
        text.append(line.text) += '\n';
    }
    return text;
}

}  // namespace glassbox::ir
