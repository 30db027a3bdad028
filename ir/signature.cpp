#include "ir/signature.h"

#include <fmt/core.h>

#include "ir/cast.h"
#include "ir/extended.h"
#include "ir/float_policy.h"
#include "ir/float_stack.h"
#include "ir/reference/families.h"
#include "ir/run_ahead.h"

namespace glassbox::ir {
namespace {

using Expectation = std::optional<std::string>;

// Integer lanes as many as those of `model`, or void if there are none of that width.
Type resized(Type model, unsigned laneBits) {
    const bool exists = model.isInt() && model != I1 && laneBits >= 8 && laneBits <= 128;
    return exists ? intType(laneBits, model.lanes()) : Void;
}

bool fits(Shape shape, Type type, const Operation& operation) {
    const Type first = operation.operandTypes[0];
    switch (shape) {
        case Shape::Any: return true;
        case Shape::Word: return type.isInt() && type.isWord();
        case Shape::Int: return type.isInt();
        case Shape::OneInt: return type.isInt() && !type.isVector();
        case Shape::Atom: return type.isInt() && type != I1 && type.bits() <= 128;
        case Shape::Float: return type.isFloat();
        case Shape::Real: return type.isReal();
        case Shape::OneReal: return type.isReal() && !type.isVector();
        case Shape::Vector: return type.isVector();
        case Shape::IntVector: return type.isVector() && type.isInt();
        case Shape::Bytes: return type.isVector() && type.lane() == I8;
        case Shape::Pointer: return type.isPointer();
        case Shape::VectorOf0: return type.isVector() && type.lane() == first;
        case Shape::TwiceOf0:
            return type == first.withLanes(first.lanes() * 2) ||
                   (!first.isVector() && type == resized(first, first.bits() * 2));
        case Shape::Cast: return isValidCast(operation.op, first, type);
        default: return type == impliedType(shape, operation);
    }
}

// What the shape asks for, if `type` is not that.
Expectation unmet(Shape shape, Type type, const Operation& operation) {
    if (shape == Shape::None) {
        return type.isVoid() ? Expectation{} : "no value";
    }
    if (!type.isValid()) {
        return "a scalar, or a vector of 64, 128 or 256 bits";
    }
    if (fits(shape, type, operation)) {
        return {};
    }
    if (shape == Shape::Cast) {
        return fmt::format("a type that {} can reach from {}", info(operation.op).text,
                           operation.operandTypes[0].name());
    }
    const Type implied = impliedType(shape, operation);
    return implied.isVoid() ? std::string{describe(shape)} : implied.name();
}

std::optional<std::string> policyError(const Operation& operation) {
    const FloatPolicy policy = FloatPolicy::unpack(operation.aux);
    if (policy.finiteHalf != 0 && operation.op != Op::FPExt && operation.op != Op::FPTrunc) {
        return "only fpext and fptrunc take finitehalf";
    }
    if ((operation.type.isDecimal() || operation.operandTypes[0].isDecimal()) &&
        operation.aux != FloatPolicy{.signalingCompare = policy.signalingCompare}.packed()) {
        return "decimal ops take no policy but signaling";
    }
    return {};
}

std::optional<std::string> attributeError(const Operation& operation) {
    const Attribute attribute = info(operation.op).attribute;
    const Type first = operation.operandTypes[0];
    if (attribute == Attribute::Lane && operation.aux >= first.lanes()) {
        return fmt::format("{} has no lane {}", first.name(), operation.aux);
    }
    if (attribute == Attribute::Predicate && operation.aux >= kPredicateNames.size()) {
        return fmt::format("there is no predicate {}", operation.aux);
    }
    if (attribute == Attribute::Function && !extended::Task::unpack(operation.aux).isValid()) {
        return "there is no such function or format";
    }
    if (attribute == Attribute::Command && !stack::Command::unpack(operation.imm).isValid()) {
        return "there is no such command";
    }
    if (runsAhead(operation.op) && (!std::has_single_bit(operation.imm) || operation.imm > sizeof(u64))) {
        return fmt::format("expected elements of 1, 2, 4 or 8 bytes, found {}", operation.imm);
    }
    if (attribute == Attribute::Policy || attribute == Attribute::Relations) {
        return policyError(operation);
    }
    return {};
}

}  // namespace

std::string_view describe(Shape shape) {
    switch (shape) {
        case Shape::None: return "nothing";
        case Shape::Any: return "any type";
        case Shape::Bool: return "i1";
        case Shape::Dword: return "i32";
        case Shape::Long: return "i64";
        case Shape::Word: return "an integer of at most 64 bits";
        case Shape::Int: return "an integer type";
        case Shape::OneInt: return "a scalar integer";
        case Shape::Atom: return "an integer type of 8 to 128 bits";
        case Shape::Float: return "a binary float type";
        case Shape::Real: return "a float type";
        case Shape::OneReal: return "a scalar float";
        case Shape::Vector: return "a vector";
        case Shape::IntVector: return "a vector of integers";
        case Shape::FourSingles: return "f32x4";
        case Shape::TwoLongs: return "i64x2";
        case Shape::FourDwords: return "i32x4";
        case Shape::Bytes: return "a vector of i8";
        case Shape::Pointer: return "a pointer";
        case Shape::Same0: return "as operand 1";
        case Shape::Same1: return "as operand 2";
        case Shape::LaneOf0: return "a lane of operand 1";
        case Shape::MaskOf0: return "integer lanes as wide as those of operand 1";
        case Shape::VectorOf0: return "a vector of operand 1";
        case Shape::HalfOf0: return "half of operand 1";
        case Shape::TwiceOf0: return "twice operand 1";
        case Shape::WideOf0: return "lanes twice as wide as those of operand 1";
        case Shape::NarrowOf0: return "lanes half as wide as those of operand 1";
        case Shape::PackOf0: return "twice the lanes of operand 1, at half the width";
        case Shape::Cast: return "a type that the cast can reach";
    }
    return {};
}

Type impliedType(Shape shape, const Operation& operation) {
    const Type first = operation.operandTypes[0];
    const unsigned bits = first.laneBits();
    const auto ifValid = [](Type type) { return type.isValid() ? type : Void; };
    switch (shape) {
        case Shape::Bool: return I1;
        case Shape::Dword: return I32;
        case Shape::Long: return I64;
        case Shape::FourSingles: return F32x4;
        case Shape::TwoLongs: return I64x2;
        case Shape::FourDwords: return I32x4;
        case Shape::Same0: return first;
        case Shape::Same1: return operation.operandTypes[1];
        case Shape::LaneOf0: return first.lane();
        case Shape::MaskOf0: return first.isReal() && first != F80 ? maskType(first) : Void;
        case Shape::HalfOf0:
            return ifValid(first.isVector() ? first.withLanes(first.lanes() / 2) : resized(first, bits / 2));
        case Shape::TwiceOf0: {
            const Type pair = first.withLanes(first.lanes() * 2);
            return ifValid(pair.isValid() || first.isVector() ? pair : resized(first, bits * 2));
        }
        case Shape::WideOf0: return ifValid(resized(first, bits * 2));
        case Shape::NarrowOf0: return ifValid(resized(first, bits / 2));
        case Shape::PackOf0: return ifValid(resized(first.withLanes(first.lanes() * 2), bits / 2));
        default: return Void;
    }
}

std::optional<std::string> signatureError(const Operation& operation) {
    const OpInfo& row = info(operation.op);
    for (unsigned index = 0; index < row.operandCount; ++index) {
        const Type type = operation.operandTypes[index];
        if (const Expectation wanted = unmet(row.operands[index], type, operation)) {
            return fmt::format("operand {}: expected {}, found {}", index + 1, *wanted, type.name());
        }
    }
    if (operation.type.isVoid() && row.result != Shape::None) {
        return fmt::format("result: expected {}, but there is no such type", describe(row.result));
    }
    if (const Expectation wanted = unmet(row.result, operation.type, operation)) {
        return fmt::format("result: expected {}, found {}", *wanted, operation.type.name());
    }
    if (operation.op == Op::Crc32 && operation.operandTypes[1] == I1) {
        return "crc32 takes whole bytes";
    }
    if (operation.type == I128 && (isFixedPoint(operation.op) || isCrypto(operation.op))) {
        return fmt::format("{} is not defined for i128", row.text);
    }
    return attributeError(operation);
}

}  // namespace glassbox::ir
