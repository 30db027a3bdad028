#include <catch2/catch.hpp>

#include "ir/checker.h"
#include "ir/passes/optimiser.h"
#include "ir/printer.h"

namespace glassbox::ir {
namespace {

enum Slots : SlotId { kA, kB, kN, kV };

struct Fixture {
    Fixture() {
        region.reset(layout);
        b.beginBlock();
        b.mark(0);
    }

    void exit() { b.endWithExit(b.codeAddress(8), ExitKind::Jump); }
    std::string optimised() {
        Optimiser{{}, true}.run(region);
        return "\n" + print(region);
    }
    std::string error() const { return check(region).value_or("none"); }

    StateLayout layout{{{"a", I64, 0}, {"b", I64, 8}, {"n", I1, 16}, {"v", I1, 17}}, {kN, kV}};
    Region region;
    Builder b{region};
};

TEST_CASE_METHOD(Fixture, "a put that is overwritten lives on only in the state map of a load") {
    b.put(kA, b.add(b.get(kA), 1));
    b.mark(4);
    b.put(kA, b.load(I64, b.get(kA)));
    exit();

    CHECK(optimised() == R"(
region code() {
  mark 0x0
  %2 = get a : i64
  %3 = const 0x1 : i64
  %4 = add %2, %3
  mark 0x4
  %6 = inttoptr %4 : ptr
  %7 = load %6 : i64 {a: %4}
  put a, %7
  %9 = codeaddr 0x8
  exit jump, %9
}
)");
}

TEST_CASE_METHOD(Fixture, "a test of two flags becomes one comparison, and flags that nothing sees vanish") {
    const Value left = b.get(kA);
    const Value right = b.get(kB);
    b.put(kN, b.icmp(Predicate::Negative, left, right));
    b.put(kV, b.icmp(Predicate::Overflow, left, right));
    b.mark(4);
    const Value sign = b.get(kN);
    b.put(kA, b.zext(I64, b.bitXor(sign, b.get(kV))));
    const Value no = b.boolean(false);
    b.put(kN, no);
    b.put(kV, no);
    exit();

    CHECK(optimised() == R"(
region code() {
  mark 0x0
  %2 = get a : i64
  %3 = get b : i64
  mark 0x4
  %5 = icmp slt, %2, %3
  %6 = zext %5 : i64
  put a, %6
  %8 = const 0x0 : i1
  %9 = codeaddr 0x8
  exit jump, %9 {n: %8, v: %8}
}
)");
}

TEST_CASE_METHOD(Fixture, "a loop's counter goes round as a parameter, and is stored on the way out") {
    b.endWithJump({1});
    b.beginBlock();
    b.emit(Op::Checkpoint, Void, {}, 4);
    const Value next = b.neg(b.get(kA));
    b.put(kA, next);
    b.endWithBranch(b.icmp(Predicate::Ult, next, b.get(kB)), {1}, {2, {}, true});
    b.beginBlock();
    exit();

    CHECK(optimised() == R"(
region code() {
  mark 0x0
  %2 = get a : i64
  %3 = get b : i64
  jump b1(%2, %3)
b1(%5: i64, %6: i64 in b):
  checkpoint 0x4 {a: %5}
  %8 = neg %5
  %9 = icmp ult, %8, %6
  branch %9, b1(%8, %6), rare b2
b2:
  %11 = codeaddr 0x8
  exit jump, %11 {a: %8}
}
)");
}

TEST_CASE_METHOD(Fixture, "constants fold, but not an operation that raises a sticky flag") {
    const Value one = b.constant(F64, 0x3ff0000000000000);
    const Value nearest = b.constant(I32, 0);
    b.put(kA, b.bitcast(I64, b.emit(Op::FAdd, F64, {one, one, nearest})));
    b.emit(Op::FDiv, F64, {one, b.constant(F64, 0), nearest});
    exit();

    const std::string text = optimised();
    CHECK_THAT(text, Catch::Contains("const 0x4000000000000000 : i64") && !Catch::Contains("fadd"));
    CHECK_THAT(text, Catch::Contains("fdiv"));
}

TEST_CASE_METHOD(Fixture, "the checker names the op and the rule that it breaks") {
    SECTION("nothing converts implicitly") {
        const Value wide = b.get(kA);
        b.add(wide, b.constant(I32, 1));
        exit();
        CHECK(error() == "%4 (add): operand 2: expected i64, found i32");
    }
    SECTION("a slot has one type") {
        b.put(kN, b.get(kA));
        exit();
        CHECK(error() == "%3 (put): n: expected i1, found i64");
    }
    SECTION("a block ends in a terminator") {
        CHECK(error() == "b0: expected one terminator, as the last op");
    }
    SECTION("state changes only after all that can fault") {
        const Value value = b.get(kA);
        b.put(kB, value);
        b.load(I8, value);
        exit();
        CHECK_THAT(error(), Catch::StartsWith("%5 (load): an instruction may be restarted"));
    }
    SECTION("an edge passes each parameter") {
        b.endWithJump({1});
        b.beginBlock();
        b.parameter(I64);
        exit();
        CHECK(error() == "%2 (jump): expected 1 arguments for b1, found 0");
    }
    SECTION("a definition dominates its uses") {
        b.endWithBranch(b.get(kN), {1}, {2});
        b.beginBlock();
        const Value sometimes = b.get(kA);
        b.endWithJump({2});
        b.beginBlock();
        b.endWithExit(sometimes, ExitKind::Jump);
        CHECK(error() == "%6 (exit): the definition of %4 does not dominate this use");
    }
    SECTION("a loop can pause") {
        b.endWithJump({1});
        b.beginBlock();
        b.endWithJump({1});
        CHECK(error() == "b0: leads to a loop without a checkpoint");
    }
}

}  // namespace
}  // namespace glassbox::ir
