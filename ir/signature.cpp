#include "ir/signature.h"

#include <fmt/core.h>

#include "ir/cast.h"
#include "ir/extended.h"
#include "ir/float_policy.h"
#include "ir/reference/integer.h"

namespace glassbox::ir {
namespace {

bool isWellFormed(Type type) {
    if (!type.isVector()) {
        return !type.isVoid();
    }
    const bool numeric = type.isInt() || type.isFloat();
    return numeric && type.laneBits() >= 8 && type.laneBits() <= 64 && type.bits() >= 64 &&
           type.bits() <= 256;
}

using Expectation = std::optional<std::string>;

Expectation unless(bool met, std::string_view wanted) { return met ? Expectation{} : std::string{wanted}; }
Expectation exactly(Type type, Type wanted) { return type == wanted ? Expectation{} : wanted.name(); }

// What the shape asks for, if `type` is not that.
Expectation unmet(Shape shape, Type type, const Operation& operation) {
    if (shape != Shape::None && !isWellFormed(type)) {
        return "a scalar, or a vector of 64, 128 or 256 bits";
    }
    const Type first = operation.operandTypes[0];
    switch (shape) {
        case Shape::None: return exactly(type, Void);
        case Shape::Any: return {};
        case Shape::Bool: return exactly(type, I1);
        case Shape::Dword: return exactly(type, I32);
        case Shape::Long: return exactly(type, I64);
        case Shape::Word: return unless(type.isInt() && type.isWord(), "an integer of at most 64 bits");
        case Shape::Int: return unless(type.isInt(), "an integer type");
        case Shape::Float: return unless(type.isFloat(), "a binary floating-point type");
        case Shape::OneFloat: return unless(type.isFloat() && !type.isVector(), "a scalar binary float");
        case Shape::TwoLongs: return exactly(type, I64x2);
        case Shape::FourDwords: return exactly(type, I32x4);
        case Shape::Vector: return unless(type.isVector(), "a vector");
        case Shape::IntVector: return unless(type.isVector() && type.isInt(), "a vector of integers");
        case Shape::FourSingles: return exactly(type, F32x4);
        case Shape::Bytes: return unless(type.isVector() && type.lane() == I8, "a vector of i8");
        case Shape::Pointer: return unless(type.isPointer(), "a pointer");
        case Shape::Same0: return exactly(type, first);
        case Shape::Same1: return exactly(type, operation.operandTypes[1]);
        case Shape::LaneOf0: return exactly(type, first.lane());
        case Shape::MaskOf0:
            return unless(type.isInt() && type.lanes() == first.lanes() && type.bits() == first.bits(),
                          "integer lanes as wide as those of operand 1");
        case Shape::VectorOf0:
            return unless(type.isVector() && type.lane() == first, "a vector of operand 1");
        case Shape::HalfOf0: return exactly(type, first.withLanes(first.lanes() / 2));
        case Shape::TwiceOf0: return exactly(type, first.withLanes(first.lanes() * 2));
        case Shape::PackOf0:
            return unless(type.isInt() && type.lanes() == first.lanes() * 2 && type.bits() == first.bits(),
                          "twice the lanes of operand 1, at half the width");
        case Shape::Cast:
            return unless(isValidCast(operation.op, first, type), "a type that this cast can reach");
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
    if (attribute == Attribute::Policy || attribute == Attribute::Relations) {
        const bool converts = operation.op == Op::FPExt || operation.op == Op::FPTrunc;
        if (FloatPolicy::unpack(operation.aux).finiteHalf != 0 && !converts) {
            return "only fpext and fptrunc take finitehalf";
        }
    }
    return {};
}

}  // namespace

std::optional<std::string> signatureError(const Operation& operation) {
    const OpInfo& row = info(operation.op);
    for (unsigned index = 0; index < row.operandCount; ++index) {
        const Type type = operation.operandTypes[index];
        if (const Expectation wanted = unmet(row.operands[index], type, operation)) {
            return fmt::format("operand {}: expected {}, found {}", index + 1, *wanted, type.name());
        }
    }
    if (const Expectation wanted = unmet(row.result, operation.type, operation)) {
        return fmt::format("result: expected {}, found {}", *wanted, operation.type.name());
    }
    if (operation.op == Op::Crc32 && operation.operandTypes[1] == I1) {
        return "crc32 takes whole bytes";
    }
    const bool onLanes = row.operands[0] == Shape::Int && row.result == Shape::Same0;
    if (onLanes && operation.type == I128 && !wideInteger(operation.op, 0, 0)) {
        return fmt::format("{} is not defined for i128", row.text);
    }
    return attributeError(operation);
}

}  // namespace glassbox::ir
