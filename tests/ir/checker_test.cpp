// The rules that no text can break. text/rejected.ir has the rest.
#include "ir/checker.h"

#include <catch2/catch.hpp>

#include "ir/builder.h"
#include "ir/passes/optimiser.h"

namespace glassbox::ir {
namespace {

TEST_CASE("the checker rejects regions that only a builder can make") {
    const StateLayout layout{{{"a", I64, 0}}};
    Region region;
    region.reset(layout);
    CHECK(check(region) == "b0: a region needs an entry block");

    Builder b{region};
    b.beginBlock();
    const Value one = b.constant(I64, 1);
    const auto errorAfter = [&](auto write) {
        write();
        b.endWithExit(one, ExitKind::Jump);
        std::string error = check(region).value_or("none");
        region.insts.resize(one.index + 1);
        region.blocks.resize(1);
        return error;
    };
    const auto errorOf = [&](const Inst& inst) { return errorAfter([&] { b.append(inst); }); };

    CHECK(errorOf({Op::Neg, I64, 0, 0, {one}}) == "none");
    CHECK(errorOf({Op::Neg, I64, 0, 0, {Value{2}}}) == "%2 (neg): %2 is not an earlier value");
    CHECK(errorOf({Op::Neg, I64, 0, 0, {one, one}}) == "%2 (neg): expected 1 operands, found more");
    CHECK(errorOf({Op::Const, intType(8, 2)}) == "%2 (const): expected a valid type");
    CHECK(errorOf({Op::ICmp, I1, 99, 0, {one, one}}) == "%2 (icmp): there is no predicate 99");
    CHECK(errorOf({Op::Param, I64, kNoSlot}) == "%2 (param): parameters come first in a block");
    CHECK(errorOf({Op::Get, I64, 1}) == "%2 (get): there is no slot 1");
    CHECK(errorOf({Op::CallHelper, I64, 0, 0, {one, one, one}}) == "%2 (helper): there is no such helper");
    CHECK(errorOf({Op::Unlink}) == "%2 (unlink): this guest has no link monitor");
    CHECK(errorOf({Op::Result, Void, 0, 0, {one}}) == "%3 (exit): only a return can follow a result");
    CHECK(errorAfter([&] { b.emit(Op::GetElement, I64, {b.trunc(I32, one)}); }) ==
          "%3 (getelement): there is no array 0");
    CHECK(errorAfter([&] {
              const Value number = b.splat(2, one);
              b.emit(Op::FExtended, I64x2, {number, number, b.trunc(I32, one)}, 99);
          }) == "%4 (fextended): there is no such function or format");
    CHECK(errorAfter([&] {
              region.stateEntries.push_back({0, one});
              b.emit(Op::Checkpoint, Void, {}, 0, std::bit_cast<u32>(StateMap{0, 1}));
          }) == "%2 (checkpoint): a region that defers no state has empty state maps");
    CHECK(errorAfter([&] {
              b.endWithJump({7});
              b.beginBlock();
          }) == "%2 (jump): there is no block 7");
    CHECK(errorAfter([&] { region.blocks.resize(Region::kMaxBlocks + 1); }) ==
          "b0: expected at most 4096 blocks");
    CHECK(errorAfter([&] { region.blocks[0].begin = 2; }) == "b0: blocks must lie in order");
    CHECK_THROWS_WITH(Optimiser({}, true).run(region), Catch::StartsWith("bad IR after lifting"));
}

}  // namespace
}  // namespace glassbox::ir
