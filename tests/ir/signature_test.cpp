#include "ir/signature.h"

#include <catch2/catch.hpp>

#include "ir/cast.h"
#include "ir/float_policy.h"

namespace glassbox::ir {
namespace {

TEST_CASE("casts follow LLVM's rules") {
    CHECK(isValidCast(Op::Trunc, I32x4, intType(16, 4)));
    CHECK_FALSE(isValidCast(Op::Trunc, I32x4, I16x8));
    CHECK_FALSE(isValidCast(Op::ZExt, I32, I32));
    CHECK(isValidCast(Op::Bitcast, F128, I8x16));
    CHECK_FALSE(isValidCast(Op::Bitcast, Ptr, I64));
    CHECK_FALSE(isValidCast(Op::Bitcast, Ptr, PtrPhys));
    CHECK(isValidCast(Op::AddrSpaceCast, Ptr, PtrIo));
    CHECK(isValidCast(Op::FPExt, F80, F128));
    CHECK_FALSE(isValidCast(Op::FPTrunc, F32, F64));
    CHECK_FALSE(isValidCast(Op::SIToFP, I64x2, F32x4));
}

TEST_CASE("a signature error names the operand and the type that it needs") {
    const auto error = [](const Operation& operation) { return signatureError(operation).value_or(""); };
    CHECK(error({Op::Add, I32, 0, 0, {I32, I32}}).empty());
    CHECK(error({Op::Add, I32, 0, 0, {I32, I64}}) == "operand 2: expected i32, found i64");
    CHECK(error({Op::FAdd, F32, 0, 0, {F32, F32, I64}}) == "operand 3: expected i32, found i64");
    CHECK(error({Op::Join, I32x4, 0, 0, {I32, I32}}) == "result: expected i32x2, found i32x4");
    CHECK(error({Op::Splat, intType(8, 2), 0, 0, {I8}}) ==
          "result: expected a scalar, or a vector of 64, 128 or 256 bits, found i8x2");
    CHECK(error({Op::ExtractLane, I32, 4, 0, {I32x4}}) == "i32x4 has no lane 4");
    CHECK(error({Op::UAddSat, I128, 0, 0, {I128, I128}}) == "uaddsat is not defined for i128");
    CHECK(error({Op::FSqrt, F16, FloatPolicy{.finiteHalf = 1}.packed(), 0, {F16, I32}}) ==
          "only fpext and fptrunc take finitehalf");
}

}  // namespace
}  // namespace glassbox::ir
