// Every op, at every type that it takes, alone on each engine and held against evaluate().
#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <cstring>

#include "ir/builder.h"
#include "ir/extended.h"
#include "ir/interpreter/interpreter.h"
#include "ir/interpreter/program_writer.h"
#include "ir/jit/jit.h"
#include "ir/printer.h"
#include "ir/reference/lanes.h"
#include "ir/signature.h"
#include "ir/softfloat/format.h"
#include "tests/ir/edge_values.h"
#include "tests/ir/read_back.h"

namespace glassbox::ir::test {
namespace {

constexpr unsigned kVariants = 40;
constexpr unsigned kFloatVariants = 160;
constexpr unsigned kDraws = 24;

// The signatures of an op follow from its first operand and at most one other type.
std::vector<Operation> signaturesOf(Op op) {
    const OpInfo& row = info(op);
    const std::vector<Type> types = allTypes();
    std::vector<Operation> found;
    for (const Type first : types) {
        for (const Type other : types) {
            Operation operation{op, row.operands[1] == Shape::Word ? first : other, 0, 0, {first}};
            for (unsigned index = 1; index < row.operandCount; ++index) {
                const Type implied = impliedType(row.operands[index], operation);
                operation.operandTypes[index] = implied.isVoid() ? other : implied;
            }
            if (!signatureError(operation)) {
                found.push_back(operation);
            }
        }
    }
    return found;
}

// Compiles one op at a time, between slots.
class OpRig {
public:
    explicit OpRig(u64 seed) : values_(seed), jit_(layout_, 16 << 20) {}

    void check(Operation operation) {
        chooseAttributes(operation);
        const Value result = build(operation);
        std::optional<Jit::Compiled> compiled = jit_.compile(region_);
        if (!compiled) {
            jit_.clear();
            compiled = jit_.compile(region_);
        }
        for (unsigned draw = 0; draw < kDraws; ++draw) {
            run(region_[result], [&] { jit_.run(context_, compiled.value().start, 0); });
        }
        const Program program = writer_.write(region_);
        run(region_[result], [&] { interpret(program, context_); });
    }

    const Region& region() const { return region_; }

private:
    static constexpr SlotId kResult = kMaxOperands, kCopy = kResult + 1, kFlags = kCopy + 1;

    static StateLayout makeLayout() {
        StateLayout layout{{}, {}, kFlags};
        for (SlotId slot = 0; slot <= kFlags; ++slot) {
            layout.slots.push_back({fmt::format("s{}", slot), I32, static_cast<u16>(slot * sizeof(Bits))});
        }
        return layout;
    }

    bool oneIn(unsigned count) { return values_.below(count) == 0; }

    // With all lanes alike, one special lane does not send the others down a slow path.
    Bits draw(Type type) {
        const Bits lane = values_.next(type.lane());
        return oneIn(2) ? values_.next(type) : fromLanes(type, [&](unsigned) { return lane.low128(); });
    }

    // The least normal number and then ones, each give or take a step, so that results straddle underflow.
    Bits drawAtUnderflow(Type type, Type result, unsigned index) {
        const int least =
            std::max(FloatFormat::of(type).minExponent(), FloatFormat::of(result).minExponent());
        const u128 centre = index == 2 ? 0 : FloatFormat::of(type).powerOfTwo(index == 0 ? least : 0);
        return fromLanes(type, [&](unsigned) { return centre + values_.below(5) - (index == 2 ? 0 : 2); });
    }

    void chooseAttributes(Operation& operation) {
        FloatPolicy policy;
        policy.nanChoice = static_cast<NanChoice>(values_.below(3));
        policy.onlyDefaultNan = values_.below(2);
        policy.tinyBeforeRounding = values_.below(2);
        policy.flushInputs = oneIn(3) ? 1 : 0;
        policy.flushResults = oneIn(2) ? Flush::Never : static_cast<Flush>(1 + values_.below(2));
        policy.signalingCompare = values_.below(2);
        policy.negativeDefaultNan = values_.below(2);
        policy.leastWhenInvalid = values_.below(2);
        policy.reportsSubnormal = oneIn(3) ? 1 : 0;
        if (oneIn(3)) {  // The host's own.
            policy.nanChoice = NanChoice::First;
            policy.negativeDefaultNan = 1;
            policy.onlyDefaultNan = policy.tinyBeforeRounding = 0;
            policy.reportsSubnormal = oneIn(4) ? 0 : 1;
        }
        layout_.reportsSubnormal = (policy.reportsSubnormal != 0) != oneIn(16);
        if (operation.type.isDecimal() || operation.operandTypes[0].isDecimal()) {
            policy = FloatPolicy{.signalingCompare = policy.signalingCompare};
        }
        switch (info(operation.op).attribute) {
            case Attribute::Function:
                operation.aux = extended::Task{static_cast<extended::Function>(
                                                   values_.below(extended::kFunctionNames.size()))}
                                    .packed();
                break;
            case Attribute::Lane: operation.aux = values_.below(operation.operandTypes[0].lanes()); break;
            case Attribute::Predicate: operation.aux = values_.below(kPredicateNames.size()); break;
            case Attribute::Number: operation.imm = oneIn(4) ? 0x82f63b78 : values_.next(I32).low(); break;
            case Attribute::Relations: operation.imm = values_.below(16); [[fallthrough]];
            case Attribute::Policy: operation.aux = policy.packed(); break;
            default: break;
        }
    }

    // Windows, interleavings, blends and gathers of whole lanes, which have instructions of their own.
    Bits drawPicks(Type type) {
        const unsigned size = type.lanes();
        const unsigned lane = 1 << values_.below(4);
        const unsigned start = values_.below(size);
        const unsigned kind = values_.below(5);
        return fromLanes(type, [&](unsigned i) {
            switch (kind) {
                case 0: return start + i;
                case 1: return i / lane % 2 * size + start % 2 * size / 2 + i / lane / 2 * lane + i % lane;
                case 2: return (i / lane * 2 + start % 2) * lane + i % lane;
                case 3: return (bitSet(start, i / lane % 4) ? size : 0) + i;
                default: return values_.below(2 * size + 4);
            }
        });
    }

    // Where it can, this takes the operand from a wider slot, which leaves junk above it in its register.
    Value fromSlot(Builder& b, SlotId slot, Type type) {
        Type& held = layout_.slots[slot].type;
        if (type.isInt() && type.isWord() && type != I1) {
            held = I64;
            return b.trunc(type, b.get(slot));
        }
        const bool widens = type.bits() <= 64 && (type.isVector() || type.isFloat());
        held = widens ? type.withLanes(128 / type.laneBits()) : type;
        const Value whole = b.get(slot);
        return !widens ? whole : (type.isVector() ? b.lowHalf(whole) : b.extractLane(whole, 0));
    }

    Value build(const Operation& operation) {
        const OpInfo& row = info(operation.op);
        region_.reset(layout_);
        Builder b{region_};
        b.beginBlock();
        std::array<Value, kMaxOperands> args{};
        for (unsigned index = 0; index < row.operandCount; ++index) {
            const Type type = operation.operandTypes[index];
            if (row.rounds() && index + 1 == row.operandCount && !oneIn(16)) {
                args[index] = b.constant(I32, oneIn(2) ? 0 : values_.below(6));
            } else if (operation.op == Op::Shuffle && index == 2 && !oneIn(4)) {
                args[index] = b.constant(type, drawPicks(type));
            } else if (oneIn(index == 0 ? 8 : 4)) {
                args[index] = b.constant(type, oneIn(3) ? Bits{} : draw(type));
            } else {
                const bool repeats = index > 0 && type == operation.operandTypes[0] && oneIn(8);
                args[index] = repeats ? args[0] : fromSlot(b, index, type);
            }
            sources_[index] = args[index] == args[0] ? 0 : index;
        }
        const Value result = b.emit(operation.op, operation.type, args, operation.aux, operation.imm);
        layout_.slots[kResult].type = operation.type;
        b.put(kResult, result);
        // An operand that lives on must be intact.
        survivor_ = values_.below(2 * row.operandCount);
        if (survivor_ < row.operandCount) {
            layout_.slots[kCopy].type = operation.operandTypes[survivor_];
            b.put(kCopy, args[survivor_]);
        }
        b.endWithExit(b.constant(I64, 0), ExitKind::Leave);
        return result;
    }

    void write(SlotId slot, const Bits& bits, Type type) {
        std::memcpy(&context_.state[layout_.slots[slot].offset], &bits, type.bytes());
    }
    Bits read(SlotId slot) const {
        Bits bits;
        std::memcpy(bits.words.data(), &context_.state[layout_.slots[slot].offset],
                    layout_.slots[slot].type.bytes());
        return bits;
    }

    void run(const Inst& inst, const std::function<void()>& engine) {
        const unsigned count = info(inst.op).operandCount;
        const bool nearUnderflow = inst.type.isFloat() && oneIn(4);
        Operands operands;
        for (unsigned index = 0; index < count; ++index) {
            const Inst& source = region_[inst.args[index]];
            if (source.op == Op::Const) {
                operands[index] = region_.constant(source);
            } else if (sources_[index] != index) {
                operands[index] = operands[0];
            } else {
                operands[index] = nearUnderflow && source.type.isFloat()
                                      ? drawAtUnderflow(source.type, inst.type, index)
                                      : draw(source.type);
                write(index, values_.next(layout_.slots[index].type), layout_.slots[index].type);
                write(index, operands[index], source.type);
            }
        }
        u32 flags = oneIn(2) ? kInexact : 0;
        write(kFlags, Bits{flags}, I32);
        context_.budget = Jit::kMaxStepsBetweenChecks;
        engine();

        const Bits expected = evaluate(operationOf(region_, inst), operands, flags);
        if (read(kResult) != expected || read(kFlags) != Bits{flags} ||
            (survivor_ < count && read(kCopy) != operands[survivor_])) {
            FAIL(fmt::format("{}of {}, {}, {}\ngives {} with flags {:#x}\n  not {} with flags {:#x}",
                             print(region_), hex(operands[0]), hex(operands[1]), hex(operands[2]),
                             hex(read(kResult)), read(kFlags).low(), hex(expected), flags));
        }
    }

    EdgeValues values_;
    StateLayout layout_ = makeLayout();
    Jit jit_;
    ProgramWriter writer_;
    Region region_;
    Context context_;
    std::array<unsigned, kMaxOperands> sources_{};  // The operand that each repeats, or itself.
    unsigned survivor_ = 0;
};

TEST_CASE("both engines agree with the reference on every op at every type, and its text reads back") {
    REQUIRE(Jit::hostIsSupported());
    CAPTURE(Catch::rngSeed());
    OpRig rig{Catch::rngSeed()};
    for (unsigned code = 0; code < kOps.size(); ++code) {
        const OpInfo& row = kOps[code];
        if (row.operandCount == 0 || !(row.isPure() || row.has(kRaises))) {
            continue;
        }
        CAPTURE(row.text);
        const std::vector<Operation> signatures = signaturesOf(static_cast<Op>(code));
        CHECK_FALSE(signatures.empty());
        for (const Operation& operation : signatures) {
            for (unsigned variant = 0; variant < (row.has(kRaises) ? kFloatVariants : kVariants); ++variant) {
                rig.check(operation);
            }
            requireReadsBack(rig.region());
        }
    }
}

}  // namespace
}  // namespace glassbox::ir::test
