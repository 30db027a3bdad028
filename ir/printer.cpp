#include "ir/printer.h"

#include <fmt/format.h>

#include "ir/extended.h"
#include "ir/float_policy.h"

#include "ir/context.h"

namespace glassbox::ir {

namespace {

using Words = std::vector<std::string>;

std::string name(Value value) { return fmt::format("%{}", value.index); }

Words names(std::span<const Value> values) {
    Words words;
    for (const Value value : values) {
        words.push_back(name(value));
    }
    return words;
}

std::string hexadecimal(const Bits& bits) {
    std::string text;
    for (auto word = bits.words.rbegin(); word != bits.words.rend(); ++word) {
        text += fmt::format("{:016x}", *word);
    }
    return "0x" + text.substr(std::min(text.find_first_not_of('0'), text.size() - 1));
}

std::string stateMapText(const Region& region, StateMap map) {
    Words entries;
    for (const StateEntry& entry : region.entries(map)) {
        entries.push_back(fmt::format("{}: {}", region.layout->slots[entry.slot].name, name(entry.value)));
    }
    return entries.empty() ? "" : fmt::format(" {{{}}}", fmt::join(entries, ", "));
}

std::string edgeText(const Region& region, const Edge& edge) {
    const Words arguments = names(region.arguments(edge));
    return fmt::format("{}b{}{}{}", edge.rare ? "rare " : "", edge.target,
                       arguments.empty() ? "" : fmt::format("({})", fmt::join(arguments, ", ")),
                       stateMapText(region, edge.writes));
}

void addAccessMode(Words& words, AccessMode mode) {
    if (mode.alignLog2 != 0) {
        words.push_back(fmt::format("align {}", 1U << mode.alignLog2));
    }
    if (mode.otherPrivilege != 0) {
        words.emplace_back("otherprivilege");
    }
    if (mode.fetch != 0) {
        words.emplace_back("fetch");
    }
    if (mode.forWrite != 0) {
        words.emplace_back("forwrite");
    }
    if (mode.tag != 0) {
        words.push_back(fmt::format("tag {:#x}", +mode.tag));
    }
}

// The operands, with the attribute before or after them.
Words argumentsOf(const Region& region, const Inst& inst) {
    constexpr std::array kExitKinds{"jump", "return", "leave"};
    Words words = names(inst.operands());
    const auto lead = [&](std::string_view word) { words.emplace(words.begin(), word); };
    switch (info(inst.op).attribute) {
        case Attribute::Plain:
        case Attribute::Mirror: break;
        case Attribute::Literal:
            lead(inst.op == Op::Const ? hexadecimal(region.constant(inst))
                                      : fmt::format("{:#x}", static_cast<i64>(inst.literal())));
            break;
        case Attribute::Offset: lead(fmt::format("{:#x}", inst.aux)); break;
        case Attribute::Slot: lead(region.layout->slots[inst.aux].name); break;
        case Attribute::Array: lead(region.layout->arrays[inst.aux].name); break;
        case Attribute::Access: addAccessMode(words, inst.accessMode()); break;
        case Attribute::Helper: lead(region.helpers[inst.aux]->name); break;
        case Attribute::ExitKind: lead(kExitKinds.at(inst.aux)); break;
        case Attribute::Predicate: lead(kPredicateNames.at(inst.aux)); break;
        case Attribute::Number: words.push_back(fmt::format("{:#x}", inst.imm)); break;
        case Attribute::Function: {
            const auto task = extended::Task::unpack(inst.aux);
            lead(fmt::format("{}.{}", extended::kFunctionNames.at(static_cast<unsigned>(task.function)),
                             extended::kFormatNames.at(static_cast<unsigned>(task.format))));
            break;
        }
        case Attribute::Relations: lead(describeRelations(inst.imm)); [[fallthrough]];
        case Attribute::Policy:
            for (const std::string_view word : describe(FloatPolicy::unpack(inst.aux))) {
                words.emplace_back(word);
            }
            break;
        case Attribute::OneEdge:
        case Attribute::TwoEdges:
            for (const Edge& edge : region.edgesOf(inst)) {
                words.push_back(edgeText(region, edge));
            }
            if (inst.op == Op::Call) {
                words.push_back(fmt::format("{:#x}", inst.aux));
            }
            break;
        default: words.push_back(std::to_string(inst.aux));
    }
    return words;
}

std::string parametersOf(const Region& region, BlockId block) {
    Words words;
    for (unsigned count = 0; count < region.parameterCount(block); ++count) {
        const Value value{static_cast<u16>(region.blocks[block].begin + count)};
        const SlotId mirror = region[value].aux;
        words.push_back(fmt::format("{}: {}{}", name(value), region[value].type.name(),
                                    mirror == kNoSlot ? "" : " in " + region.layout->slots[mirror].name));
    }
    return fmt::format("({})", fmt::join(words, ", "));
}

}  // namespace

std::string print(const Region& region, Value value) {
    const Inst& inst = region[value];
    const OpInfo& row = info(inst.op);
    const Words arguments = argumentsOf(region, inst);
    std::string text = inst.type.isVoid() ? "" : name(value) + " = ";
    text += fmt::format("{}{}{}", row.text, arguments.empty() ? "" : " ", fmt::join(arguments, ", "));
    if (row.result == Shape::Any || row.result == Shape::Cast || row.result == Shape::VectorOf0) {
        text += " : " + inst.type.name();
    }
    return row.has(kMapped) ? text + stateMapText(region, inst.stateMap()) : text;
}

std::string print(const Region& region) {
    std::string text;
    for (std::size_t block = 0; block < region.blocks.size(); ++block) {
        const unsigned parameters = region.parameterCount(block);
        text += block == 0
                    ? fmt::format("region code{} {{\n", parametersOf(region, 0))
                    : fmt::format("b{}{}:\n", block, parameters == 0 ? "" : parametersOf(region, block));
        for (u16 index = region.blocks[block].begin + parameters; index < region.blocks[block].end; ++index) {
            if (region.insts[index].op != Op::Nop) {
                text += "  " + print(region, Value{index}) + "\n";
            }
        }
    }
    return text + "}\n";
}

}  // namespace glassbox::ir
