#include <catch2/catch.hpp>
#include <fstream>
#include <map>
#include <sstream>

#include "ir/cast.h"
#include "ir/jit/jit.h"
#include "ir/passes/optimiser.h"
#include "ir/printer.h"
#include "ir/run/runner.h"
#include "ir/text/module.h"
#include "tests/ir/float_case.h"

namespace glassbox::ir::test {
namespace {

struct Cast {
    Op op;
    Type from;
    Type to;

    std::string text() const { return fmt::format("{} %a : {}", info(op).text, to.name()); }
    text::Module ofParameter() const {
        return text::parse(fmt::format("region r(%a: {}) {{ %r = {} return %r }}", from.name(), text()));
    }
    std::optional<Bits> folded(const Bits& operand) const {
        text::Module module = text::parse(fmt::format("region r() {{ %a = const {} : {} %r = {} return %r }}",
                                                      hexadecimal(operand), from.name(), text()));
        Region& region = module.regions[0].region;
        Optimiser{{}, true}.run(region);
        const Inst& result =
            region[region.resultsOf(Value{static_cast<u16>(region.instCount() - 1)})[0].args[0]];
        return result.op == Op::Const ? std::optional{region.constant(result)} : std::nullopt;
    }
};

std::vector<Cast> allCasts() {
    std::vector<Cast> casts;
    const std::vector<Type> types = allTypes();
    for (unsigned code = 0; code < kOps.size(); ++code) {
        for (const Type from : kOps[code].result == Shape::Cast ? types : std::vector<Type>{}) {
            for (const Type to : types) {
                casts.push_back({static_cast<Op>(code), from, to});
            }
        }
    }
    return casts;
}

// Builds `put result, cast(get operand)`, or leaves the cast out.
class SlotCast {
public:
    SlotCast(const Cast& cast, bool isLeftOut)
        : layout_{{{"a", cast.from, 0}, {"r", isLeftOut ? cast.from : cast.to, 32}}} {
        region_.reset(layout_);
        Builder b{region_};
        b.beginBlock();
        Value value = b.get(0);
        if (!isLeftOut) {
            value = info(cast.op).has(kRaises)
                        ? b.floatCast(cast.op, FloatMode{FloatPolicy{}}, cast.to, value)
                        : b.cast(cast.op, cast.to, value);
        }
        b.put(1, value);
        b.endWithExit(b.constant(I64, 0), ExitKind::Leave);
    }

    std::size_t hostBytes() const {
        Jit jit{layout_, 16 << 20};
        jit.compile(region_);
        return jit.codeBytes();
    }

private:
    StateLayout layout_;
    Region region_;
};

bool isBuilt(const Cast& cast) {
    try {
        const SlotCast built{cast, false};
        return true;
    } catch (const std::invalid_argument&) {
        return false;
    }
}

TEST_CASE("the builder refuses just the invalid casts") {
    const std::vector<Cast> casts = allCasts();
    CHECK(std::ranges::count_if(casts, [](const Cast& cast) {
              return isBuilt(cast) != isValidCast(cast.op, cast.from, cast.to);
          }) == 0);
    CHECK_THROWS_WITH(SlotCast({Op::Trunc, I32, I64}, false), "trunc cannot turn i32 into i64");
}

TEST_CASE("a no-op cast within one kind of register emits no host code") {
    REQUIRE(Jit::hostIsSupported());
    unsigned compared = 0;
    for (const Cast& cast : allCasts()) {
        if (isValidCast(cast.op, cast.from, cast.to) && isNoopCast(cast.op, cast.from, cast.to) &&
            cast.from.isWord() == cast.to.isWord()) {
            CAPTURE(cast.from.name(), cast.text());
            CHECK(SlotCast{cast, false}.hostBytes() == SlotCast{cast, true}.hostBytes());
            ++compared;
        }
    }
    CHECK(compared > 0);
}

// A table of LLVM's answers, from the folder that GLASSBOX_CASTS names. Each row is a cast, two types, and
// more.
class Table {
public:
    explicit Table(const std::string& name) {
        const char* folder = std::getenv("GLASSBOX_CASTS");
        REQUIRE(folder != nullptr);
        file_.open(folder + ("/" + name));
        REQUIRE(std::getline(file_, line).good());
        for (const Cast& each : allCasts()) {
            casts_[fmt::format("{} {} {}", info(each.op).text, each.from.name(), each.to.name())] = each;
        }
    }

    bool next() {
        if (!std::getline(file_, line)) {
            return false;
        }
        std::istringstream words{line};
        std::array<std::string, 3> key;
        words >> key[0] >> key[1] >> key[2] >> fields[0] >> fields[1];
        cast = &casts_.at(fmt::format("{}", fmt::join(key, " ")));
        ++rows;
        return true;
    }

    std::string line;
    const Cast* cast = nullptr;
    std::array<std::string, 2> fields;
    unsigned rows = 0;

private:
    std::ifstream file_;
    std::map<std::string, Cast> casts_;
};

TEST_CASE("validity and no-ops match LLVM's table", "[.llvm]") {
    Table table{"validity.tsv"};
    unsigned matches = 0;
    while (table.next()) {
        const auto [op, from, to] = *table.cast;
        const std::string verdict =
            !isValidCast(op, from, to) ? "invalid" : (isNoopCast(op, from, to) ? "noop" : "valid");
        CAPTURE(table.line);
        CHECK(verdict == table.fields[0]);
        matches += verdict == table.fields[0] ? 1 : 0;
    }
    CHECK(table.rows > 0);
    fmt::print("{} of {} verdicts match\n", matches, table.rows);
}

// LLVM 14's folder has errors of its own, so where we differ MPFR decides, and the row is reported.
bool mpfrOverrules(const Cast& cast, const Bits& operand, const Bits& theirs, const Bits& ours) {
    const FloatCase test{cast.op, cast.from, cast.to, FloatPolicy{}, Rounding::NearestEven, {operand}};
    return cast.op == Op::FPTrunc && !cast.from.isVector() && mpfrGives(test, ours) &&
           !mpfrGives(test, theirs);
}

TEST_CASE("results match LLVM's table in the interpreter, the folder and the JIT", "[.llvm]") {
    REQUIRE(Jit::hostIsSupported());
    Table table{"values.tsv"};
    const Cast* prepared = nullptr;
    std::optional<Runner> interpreter, jit;
    unsigned matches = 0;
    while (table.next()) {
        CAPTURE(table.line);
        const Cast& cast = *table.cast;
        if (std::exchange(prepared, &cast) != &cast) {
            const text::Module module = cast.ofParameter();
            interpreter.emplace(module.regions[0].region, Runner::Engine::Interpreter);
            jit.emplace(module.regions[0].region, Runner::Engine::Jit);
        }
        const Bits operand = text::parseHexadecimal(table.fields[0]).value();
        const Bits theirs = text::parseHexadecimal(table.fields[1]).value();
        const Bits ours = interpreter.value().run({{operand}}).values.at(0);
        CHECK(hexadecimal(jit.value().run({{operand}}).values.at(0)) == hexadecimal(ours));
        CHECK(hexadecimal(cast.folded(operand).value()) == hexadecimal(ours));
        if (ours != theirs && mpfrOverrules(cast, operand, theirs, ours)) {
            fmt::print("the table is wrong, as MPFR too gives {}: {}\n", hexadecimal(ours), table.line);
        } else {
            CHECK(hexadecimal(ours) == hexadecimal(theirs));
        }
        matches += ours == theirs ? 1 : 0;
    }
    CHECK(table.rows > 0);
    fmt::print("{} of {} results match\n", matches, table.rows);
}

}  // namespace
}  // namespace glassbox::ir::test
