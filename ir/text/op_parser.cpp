// The RegionParser's reading of one op, which follows the op's row in the table.
#include <fmt/format.h>

#include "ir/float_stack.h"
#include "ir/page.h"
#include "ir/printer.h"
#include "ir/signature.h"
#include "ir/text/region_parser.h"

namespace glassbox::ir::text {

using Kind = Token::Kind;

namespace {

constexpr u32 kMostAlignment = 128;
constexpr u32 kMostTag = 511;

Op opNamed(const Token& keyword) {
    const auto* row = std::ranges::find(kOps, keyword.text, &OpInfo::text);
    const auto op = static_cast<Op>(row - kOps.begin());
    if (row == kOps.end() || op == Op::Param || op == Op::Result) {
        keyword.fail("there is no op " + keyword.quoted());
    }
    return op;
}

// As "add.f32".
extended::Task taskNamed(const Token& name) {
    const std::size_t dot = std::min(name.text.find('.'), name.text.size() - 1);
    const auto indexIn = [](const auto& names, std::string_view part) {
        return static_cast<u8>(std::ranges::find(names, part) - names.begin());
    };
    const extended::Task task{extended::Function{indexIn(extended::kFunctionNames, name.text.substr(0, dot))},
                              extended::Format{indexIn(extended::kFormatNames, name.text.substr(dot + 1))}};
    if (!task.isValid()) {
        name.fail("expected a function and a format that it takes, such as add.f32, found " + name.quoted());
    }
    return task;
}

stack::Command commandNamed(const Token& name) {
    const std::optional<stack::Command> command = stack::commandNamed(name.text);
    if (!command) {
        name.fail("expected a command for the float stack, such as compute.add.f32, found " + name.quoted());
    }
    return command.value_or(stack::Command{});
}

}  // namespace

Inst RegionParser::readOp(const Token& keyword) {
    Statement statement{keyword, {opNamed(keyword)}};
    Inst& inst = statement.inst;
    const OpInfo& row = info(inst.op);
    if (row.attribute == Attribute::Literal) {
        return readLiteral(inst.op);
    }
    if (inst.op == Op::Return) {
        readResults();
    }
    if (readLeadingAttribute(inst) && row.operandCount != 0) {
        tokens_.accept(",");
    }
    for (unsigned index = 0; index < row.operandCount - (row.rounds() ? 1U : 0U); ++index) {
        if (index != 0 && !tokens_.accept(",")) {
            tokens_.failExpecting(fmt::format("',' and operand {} of {}", index + 1, row.text));
        }
        statement.operands.push_back(expectOperand());
    }
    readTrailingAttribute(statement);
    if (tokens_.sees(",")) {
        tokens_.peek().fail(fmt::format("{} takes no more operands", row.text));
    }
    if (tokens_.accept(":")) {
        inst.type = tokens_.expectType();
    }
    resolveOperands(statement);
    settleType(statement);
    if (row.has(kMapped)) {
        inst.setStateMap(readStateMap());
    }
    return inst;
}

Inst RegionParser::readLiteral(Op op) {
    const Token number = tokens_.expect(Kind::Number, "a number");
    if (op == Op::CodeAddress) {
        Inst inst{op, I64};
        inst.setLiteral(number.bits(I64).low());
        return inst;
    }
    tokens_.expect(":");
    const Type type = tokens_.expectType();
    return constant(type, number.bits(type));
}

void RegionParser::readResults() {
    if (tokens_.sees(Kind::Value) || tokens_.sees(Kind::Number)) {
        do {
            const Token place = tokens_.peek();
            append({Op::Result, Void, 0, 0, {expectValue()}}, place);
        } while (tokens_.accept(","));
    }
}

// Returns whether the op has one.
bool RegionParser::readLeadingAttribute(Inst& inst) {
    switch (info(inst.op).attribute) {
        case Attribute::Offset:
            inst = inst.atCodeOffset(static_cast<i32>(tokens_.expectNumber("a page offset", UINT32_MAX)));
            break;
        case Attribute::Slot: inst.aux = declarations_.slots.expect(tokens_); break;
        case Attribute::Array: inst.aux = declarations_.arrays.expect(tokens_); break;
        case Attribute::Helper: inst.aux = region_.indexOf(*declarations_.helpers.expect(tokens_)); break;
        case Attribute::ExitKind: inst.aux = tokens_.expectOneOf(kExitKindNames); break;
        case Attribute::Predicate: inst.aux = tokens_.expectOneOf(kPredicateNames); break;
        case Attribute::Function:
            inst.aux = taskNamed(tokens_.expect(Kind::Word, "a function")).packed();
            break;
        case Attribute::Command:
            inst.imm = commandNamed(tokens_.expect(Kind::Word, "a command")).packed();
            break;
        case Attribute::Relations:
            if (!tokens_.accept("never")) {
                do {
                    inst.imm |= 1U << tokens_.expectOneOf(kRelationNames);
                } while (tokens_.accept("|"));
            }
            break;
        default: return false;
    }
    return true;
}

void RegionParser::readTrailingAttribute(Statement& statement) {
    Inst& inst = statement.inst;
    const auto number = [&](std::string_view what, u32 most) {
        if (!tokens_.accept(",")) {
            tokens_.failExpecting(fmt::format("',' and {}", what));
        }
        return tokens_.expectNumber(what, most);
    };
    switch (info(inst.op).attribute) {
        case Attribute::Lane: inst.aux = number("a lane number", UINT16_MAX); break;
        case Attribute::Number: inst.imm = number("a number", UINT32_MAX); break;
        case Attribute::Access: readAccessMode(inst); break;
        case Attribute::Policy:
        case Attribute::Relations: readPolicy(statement); break;
        case Attribute::OneEdge:
        case Attribute::TwoEdges:
            inst.imm = region_.edges.size();
            for (unsigned edge = 0; edge < inst.edgeCount(); ++edge) {
                if (inst.op != Op::Jump) {
                    tokens_.expect(",");
                }
                readEdge();
            }
            inst = inst.atCodeOffset(
                inst.op == Op::Call ? static_cast<i32>(number("a page offset", UINT32_MAX)) : 0);
            break;
        default: break;
    }
}

void RegionParser::readAccessMode(Inst& inst) {
    AccessMode mode;
    while (tokens_.accept(",")) {
        if (tokens_.accept("align")) {
            const Token place = tokens_.peek();
            const u32 bytes = tokens_.expectNumber("an alignment", kMostAlignment);
            if (!std::has_single_bit(bytes)) {
                place.fail("expected a power of two, found " + place.quoted());
            }
            mode.alignLog2 = std::countr_zero(bytes);
        } else if (tokens_.accept("otherprivilege")) {
            mode.otherPrivilege = 1;
        } else if (tokens_.accept("fetch")) {
            mode.space = Space::kCode;
        } else if (tokens_.accept("forwrite")) {
            mode.forWrite = 1;
        } else if (tokens_.accept("tag")) {
            mode.tag = tokens_.expectNumber("a tag", kMostTag);
        } else {
            tokens_.failExpecting("one of align, otherprivilege, fetch, forwrite, tag");
        }
    }
    inst.aux = std::bit_cast<u16>(mode);
}

// The rounding operand, if it is given, comes before the words.
void RegionParser::readPolicy(Statement& statement) {
    Inst& inst = statement.inst;
    while (tokens_.accept(",")) {
        if (inst.aux == 0 && !tokens_.sees(Kind::Word) &&
            statement.operands.size() < info(inst.op).operandCount) {
            statement.operands.push_back(expectOperand());
        } else if (const std::optional<FloatPolicy> policy =
                       amend(FloatPolicy::unpack(inst.aux), tokens_.peek().text)) {
            inst.aux = policy->packed();
            tokens_.take();
        } else {
            tokens_.failExpecting("a word of the float policy that no earlier one rules out");
        }
    }
}

// That of the slot or array that the op names, if any.
Type RegionParser::declaredType(const Inst& inst) const {
    const Attribute attribute = info(inst.op).attribute;
    if (attribute == Attribute::Slot) {
        return region_.layout->slots[inst.aux].type;
    }
    return attribute == Attribute::Array ? region_.layout->arrays[inst.aux].type : Void;
}

// Named operands have been resolved, and so have the numbers before this one.
Type RegionParser::numberType(const Statement& statement, unsigned index) const {
    const Inst& inst = statement.inst;
    const OpInfo& row = info(inst.op);
    const Operation known = operationOf(region_, inst);
    Type type = row.operands[index] == Shape::Pointer ? Ptr : impliedType(row.operands[index], known);
    for (unsigned later = index + 1; later < row.operandCount && index < 2 && type.isVoid(); ++later) {
        type = row.operands[later] == (index == 0 ? Shape::Same0 : Shape::Same1) ? known.operandTypes[later]
                                                                                 : Void;
    }
    type = type.isVoid() ? declaredType(inst) : type;
    if (type.isVoid()) {
        statement.operands[index].fail("nothing says what type this number has; make it a const");
    }
    return type;
}

void RegionParser::resolveOperands(Statement& statement) {
    Inst& inst = statement.inst;
    const unsigned given = statement.operands.size();
    for (unsigned index = 0; index < given; ++index) {
        if (statement.operands[index].kind == Kind::Value) {
            inst.args[index] = values_.find(statement.operands[index]);
        }
    }
    for (unsigned index = 0; index < given; ++index) {
        if (const Token& number = statement.operands[index]; number.kind == Kind::Number) {
            const Type type = numberType(statement, index);
            inst.args[index] = append(constant(type, number.bits(type)), number, number.text);
        }
    }
    if (given < info(inst.op).operandCount) {
        const bool cuts = inst.op == Op::FPToSI || inst.op == Op::FPToUI;
        const Rounding rounding = cuts ? Rounding::TowardZero : Rounding::NearestEven;
        inst.args[given] = append(constant(I32, Bits{static_cast<u64>(rounding)}), statement.keyword);
    }
    if (AccessMode mode = inst.accessMode();
        info(inst.op).attribute == Attribute::Access && mode.usesDataTlb()) {
        mode.space = spaceOf(region_[inst.args[0]].type);
        inst.aux = std::bit_cast<u16>(mode);
    }
}

// The signature is checked at once, since the types of later ops follow from this one's.
void RegionParser::settleType(Statement& statement) const {
    Inst& inst = statement.inst;
    const OpInfo& row = info(inst.op);
    if (inst.type.isVoid() && row.result != Shape::None) {
        inst.type = row.result == Shape::Any ? declaredType(inst)
                                             : impliedType(row.result, operationOf(region_, inst));
        if (inst.type.isVoid() && leavesTypeOpen(row.result)) {
            tokens_.failExpecting(fmt::format("':' and the type that {} gives", row.text));
        }
    }
    if (const std::optional<std::string> error = signatureError(operationOf(region_, inst))) {
        statement.keyword.fail(fmt::format("{}: {}", row.text, *error));
    }
}

}  // namespace glassbox::ir::text
