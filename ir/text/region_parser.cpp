#include "ir/text/region_parser.h"

#include <fmt/format.h>

#include "ir/checker.h"

namespace glassbox::ir::text {

using Kind = Token::Kind;

void RegionParser::read(const Token& name) {
    names_.region = name.text;
    names_.values.resize(1);
    opPositions_.resize(1);
    beginBlock(name);
    tokens_.expect("(");
    readParameters();
    tokens_.expect("{");
    while (!tokens_.accept("}")) {
        readStatement();
    }
    resolveEdges();
    check();
}

Value RegionParser::append(const Inst& inst, const Token& place, std::string_view name) {
    if (region_.insts.size() == Region::kMaxInsts) {
        place.fail(fmt::format("a region holds at most {} ops", Region::kMaxInsts - 1));
    }
    names_.values.emplace_back(name);
    opPositions_.push_back(place.position);
    return builder_.append(inst);
}

Inst RegionParser::constant(Type type, const Bits& bits) {
    Inst inst{Op::Const, type};
    if (type.bits() > 64) {
        inst.imm = region_.wideConstants.size();
        region_.wideConstants.push_back(bits);
    } else {
        inst.setLiteral(bits.low());
    }
    return inst;
}

Token RegionParser::expectOperand() {
    return tokens_.sees(Kind::Number) ? tokens_.take() : tokens_.expect(Kind::Value, "an operand");
}

void RegionParser::beginBlock(const Token& label) {
    if (region_.blocks.size() == Region::kMaxBlocks) {
        label.fail(fmt::format("a region holds at most {} blocks", Region::kMaxBlocks));
    }
    builder_.beginBlock();
    names_.blocks.emplace_back(label.text);
    blockPositions_.push_back(label.position);
}

void RegionParser::readParameters() {
    unsigned count = 0;
    tokens_.listUntil(")", [&] {
        const Token name = tokens_.expect(Kind::Value, "a parameter, such as %x");
        if (++count > Region::kMaxParameters) {
            name.fail(fmt::format("a block has at most {} parameters", Region::kMaxParameters));
        }
        tokens_.expect(":");
        const Type type = tokens_.expectType();
        const SlotId mirror = tokens_.accept("in") ? declarations_.slots.expect(tokens_) : kNoSlot;
        region_.defersState |= mirror != kNoSlot;
        values_.define(name, append({Op::Param, type, mirror}, name, name.text));
    });
}

void RegionParser::readStatement() {
    const Token first = tokens_.take();
    if (first.kind == Kind::Value) {
        tokens_.expect("=");
        const Token keyword = tokens_.expect(Kind::Word, "an op");
        const Inst inst = readOp(keyword);
        if (inst.type.isVoid()) {
            first.fail(fmt::format("{} gives no value to name", keyword.text));
        }
        return values_.define(first, append(inst, keyword, first.text));
    }
    if (first.kind != Kind::Word) {
        first.fail("expected an op, a label or '}', found " + first.quoted());
    }
    if (!tokens_.sees(":") && !tokens_.sees("(")) {
        append(readOp(first), first);
        return;
    }
    if (first.text == "rare") {
        first.fail("'rare' marks an edge, so it cannot be a label");
    }
    // A bare label before any op names the entry block.
    const bool namesEntry = tokens_.sees(":") && region_.blocks.size() == 1 &&
                            (region_.insts.size() == 1 || region_.insts.back().op == Op::Param);
    if (!namesEntry) {
        beginBlock(first);
    }
    blocks_.define(first, region_.blockCount() - 1);
    if (tokens_.accept("(")) {
        readParameters();
    }
    tokens_.expect(":");
}

StateMap RegionParser::readStateMap() {
    StateMap map{static_cast<u32>(region_.stateEntries.size())};
    if (tokens_.accept("{")) {
        tokens_.listUntil("}", [&] {
            if (map.count++ == kMaxSlots) {
                tokens_.failExpecting(fmt::format("at most {} entries", kMaxSlots));
            }
            const SlotId slot = declarations_.slots.expect(tokens_);
            tokens_.expect(":");
            region_.stateEntries.push_back({slot, expectValue()});
            region_.defersState = true;
        });
    }
    return map;
}

void RegionParser::readEdge() {
    Edge edge{.rare = tokens_.accept("rare"),
              .firstArgument = static_cast<u32>(region_.edgeArguments.size())};
    PendingEdge pending{tokens_.expect(Kind::Word, "a label")};
    if (tokens_.accept("(")) {
        tokens_.listUntil(")", [&] {
            const Token argument = expectOperand();
            if (edge.argumentCount == Region::kMaxParameters) {
                argument.fail(fmt::format("an edge has at most {} arguments", Region::kMaxParameters));
            }
            if (argument.kind == Kind::Number) {
                pending.numbers.emplace_back(edge.argumentCount, argument);
            }
            region_.edgeArguments.push_back(argument.kind == Kind::Number
                                                ? append({Op::Const, I64}, argument, argument.text)
                                                : values_.find(argument));
            ++edge.argumentCount;
        });
    }
    edge.writes = readStateMap();
    region_.edges.push_back(edge);
    pendingEdges_.push_back(std::move(pending));
}

void RegionParser::resolveEdges() {
    for (std::size_t index = 0; index < pendingEdges_.size(); ++index) {
        Edge& edge = region_.edges[index];
        edge.target = blocks_.find(pendingEdges_[index].label);
        if (edge.argumentCount != region_.parameterCount(edge.target)) {
            continue;  // The checker has the words for this.
        }
        for (const auto& [place, number] : pendingEdges_[index].numbers) {
            const Type type = region_.insts[region_.blocks[edge.target].begin + place].type;
            region_.insts[region_.arguments(edge)[place].index] = constant(type, number.bits(type));
        }
    }
}

void RegionParser::check() const {
    if (const std::optional<Violation> violation = findViolation(region_, names_)) {
        const Value op = violation->op;
        throw Error{op ? opPositions_[op.index] : blockPositions_[violation->block],
                    fmt::format("{}: {}", op ? info(region_[op].op).text : names_.blocks[violation->block],
                                violation->cause)};
    }
}

}  // namespace glassbox::ir::text
