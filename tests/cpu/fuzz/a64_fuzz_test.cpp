// Random A64 instructions on every engine, against an outside oracle.

#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <map>
#include <set>

#include "cpu/arm/a64/decoder.h"
#include "tests/cpu/engines.h"
#include "tests/cpu/fuzz/generator.h"
#include "tests/fuzz_settings.h"

namespace glassbox::test::fuzz {
namespace {

using arm::Encoding;
using arm::a64::Row;

// The oracle runs at EL1 and we at EL0, so these have tests of their own.
bool dependsOnPrivilege(u32 word) {
    constexpr Encoding kExceptionsAndSystem{"1101010x xxxxxxxxxxxxxxxxxxxxxxxx"};
    constexpr Encoding kExceptionReturns{"1101011 010x xxxxxxxxxxxxxxxxxxxxx"};
    return kExceptionsAndSystem.where("").matches(word) || kExceptionReturns.where("").matches(word);
}

bool isExclusive(u32 word) {
    constexpr Encoding kExclusives{"xx 001000 0 xxxxxxxxxxxxxxxxxxxxxxx"};
    return kExclusives.where("").matches(word);
}

// Loading a pair into one register leaves it UNKNOWN.
bool hasUnknownResult(u32 word) {
    constexpr Encoding kLoadPair{"xx 101 x 0 xx 1 xxxxxxxxxxxxxxxxxxxxxx"};
    constexpr Encoding kLoadExclusivePair{"1x 001000 011 xxxxxxxxxxxxxxxxxxxxx"};
    const bool loadsPair = kLoadPair.where("").matches(word) || kLoadExclusivePair.where("").matches(word);
    return loadsPair && bitField(word, 0, 5) == bitField(word, 10, 5);
}

// Unicorn 2.0 compares the narrow atomic maxima and minima at 64 bits, and takes the address -1 for an open
// exclusive monitor.
bool misleadsOracle(const Case& c) {
    constexpr Encoding kAtomicExtreme{"size:2 111000 xx 1 xxxxx 01xx 00 xxxxxxxxxx"};
    const u32 word = c.code.front();
    return kAtomicExtreme.where("size!=11").matches(word) ||
           (isExclusive(word) && c.initial.x[bitField(word, 5, 5)] == ~u64{0});
}

// The parts of the system rows that mean the same at both levels.
constexpr Encoding kSystem{"1101010100 read:1 op0:2 011 crn:4 crm:4 op2:3 rt:5"};
constexpr std::array kUserSystemRows{
    Row{"mrs/msr nzcv", kSystem.where("op0=11 crn=0100 crm=0010 op2=000")},
    Row{"mrs fpcr/fpsr", kSystem.where("read=1 op0=11 crn=0100 crm=0100 op2=00x")},
    Row{"barriers", kSystem.where("read=0 op0=00 crn=0011 rt=11111")},
    Row{"later hints", kSystem.where("read=0 op0=00 crn=0010 crm!=0000 rt=11111")},
};

std::vector<const Row*> unprivilegedRows() {
    std::vector<const Row*> rows;
    rows.reserve(kUserSystemRows.size() + arm::a64::allRows().size());
    for (const Row& row : kUserSystemRows) {
        rows.push_back(&row);
    }
    for (const Row& row : arm::a64::allRows()) {
        if (!dependsOnPrivilege(row.pattern.bits)) {
            rows.push_back(&row);
        }
    }
    return rows;
}

std::string hex(u64 value) { return fmt::format("{:#x}", value); }
std::string hex(const arm::VectorRegister& value) {
    return fmt::format("{:#018x}_{:016x}", value[1], value[0]);
}

std::string describe(const Case& c, const Snapshot& ours, const Snapshot& theirs) {
    std::string text =
        fmt::format("{} steps, fpcr {:#x}, nzcv {:#x}\n", c.steps, c.initial.fpcr, c.initial.nzcv);
    for (const u32 word : c.code) {
        const Row* row = arm::a64::decode(word);
        text += fmt::format("{:08x} {}\n", word, row == nullptr ? "(no row)" : row->name);
        for (const u64 number : std::set{bitField(word, 0, 5), bitField(word, 5, 5), bitField(word, 10, 5),
                                         bitField(word, 16, 5)}) {
            text += fmt::format("    x{0} {1}  v{0} {2}\n", number, hex(c.initial.x[number]),
                                hex(c.initial.v[number]));
        }
    }
    const auto compare = [&](const std::string& name, const auto& a, const auto& b) {
        text += a == b ? "" : fmt::format("{}: ours {}, oracle {}\n", name, hex(a), hex(b));
    };
    for (unsigned index = 0; index < 32; ++index) {
        compare(fmt::format("x{}", index), ours.x[index], theirs.x[index]);
        compare(fmt::format("v{}", index), ours.v[index], theirs.v[index]);
    }
    compare("nzcv", ours.nzcv, theirs.nzcv);
    compare("fpcr", ours.fpcr, theirs.fpcr);
    compare("fpsr", ours.fpsr, theirs.fpsr);
    compare("pc", ours.pc, theirs.pc);
    compare("undefined", ours.undefined, theirs.undefined);
    compare("aborted", ours.aborted, theirs.aborted);
    for (u64 offset = 0; offset < kDataBytes; ++offset) {
        compare(hex(kData + offset), ours.data[offset], theirs.data[offset]);
    }
    return text;
}

// Runs cases on one model.
class Campaign {
public:
    explicit Campaign(std::string_view model) : generator_(seed_, model), oracle_(model) {
        fmt::print("A64 fuzzer: {}, seed {}\n", model, seed_);
        for (const emu::Engine engine : engines()) {
            subjects_.try_emplace(engine, model, engine);
        }
    }
    Campaign(const Campaign&) = delete;
    ~Campaign() {
        for (const auto& [engine, subject] : subjects_) {
            CHECK((subject.stats().generatedEntries > 0) == (engine == emu::Engine::Jit));
        }
    }

    Generator& generator() { return generator_; }

    // Returns whether all of the code ran.
    bool compare(std::vector<u32> code) {
        const Case c = generator_.caseFor(std::move(code));
        if (c.steps == 0 || misleadsOracle(c) || std::ranges::any_of(c.code, hasUnknownResult)) {
            return false;
        }
        const Snapshot expected = oracle_.run(c);
        for (auto& [engine, subject] : subjects_) {
            if (const Snapshot actual = subject.run(c); actual != expected) {
                FAIL_CHECK(nameOf(engine) << ", seed " << seed_ << ", " << describe(c, actual, expected));
                REQUIRE(++failures_ < kMostFailures);
                break;
            }
        }
        return c.steps == c.code.size() && !expected.undefined;
    }

    // Goes on until some word of the row has run.
    void exercise(const Row& row, u64 cases) {
        bool ran = false;
        for (u64 done = 0; done < cases || (!ran && done < kMostTries); ++done) {
            ran |= compare({generator_.wordOf(row)});
        }
        INFO(row.name);
        CHECK(ran);
    }

private:
    static constexpr unsigned kMostFailures = 20;
    static constexpr u64 kMostTries = 2000;

    const u64 seed_ = FuzzSettings{}.seed;

    Generator generator_;
    Oracle oracle_;
    std::map<emu::Engine, Subject> subjects_;
    unsigned failures_ = 0;
};

u64 scaled(u64 cases) { return cases * FuzzSettings{}.scale; }

}  // namespace

TEST_CASE("each decoder row agrees with the oracle", "[fuzz]") {
    // The oracle's max has later extensions in encodings that Armv8.0 reserves, so it judges only the rows
    // that need it.
    Campaign baseline{"cortex-a72"};
    Campaign extended{"max"};
    for (const Row* row : unprivilegedRows()) {
        const bool needsMax = baseline.generator().isUndefined(row->pattern.bits) &&
                              !extended.generator().isUndefined(row->pattern.bits);
        const bool isLarge = std::popcount(~row->pattern.mask) > 20;
        (needsMax ? extended : baseline).exercise(*row, scaled(isLarge ? 200 : 30));
    }
}

TEST_CASE("short sequences agree with the oracle", "[fuzz]") {
    Campaign campaign{"cortex-a72"};
    Generator& generator = campaign.generator();
    const std::vector<const Row*> rows = unprivilegedRows();
    std::vector<const Row*> scalarRows = rows;
    std::erase_if(scalarRows, [](const Row* row) { return bitField(row->pattern.bits, 25, 3) == 0b111; });
    u64 completed = 0;
    for (u64 done = 0; done < scaled(3000); ++done) {
        const u64 scalarShare = generator.below(4);
        std::vector<u32> code;
        for (const u64 length = 2 + generator.below(9); code.size() < length;) {
            const std::vector<const Row*>& pool = generator.below(3) < scalarShare ? scalarRows : rows;
            const u32 word = generator.wordOf(*pool[generator.below(pool.size())]);
            // Exclusives that do not pair up exactly are CONSTRAINED UNPREDICTABLE.
            if (!generator.isUndefined(word) && !isExclusive(word)) {
                code.push_back(word);
            }
        }
        completed += campaign.compare(code) ? 1 : 0;
    }
    CHECK(completed > scaled(1000));
}

TEST_CASE("raw words are undefined exactly where the oracle says so", "[fuzz]") {
    Campaign campaign{"cortex-a72"};
    Generator& generator = campaign.generator();
    const std::vector<const Row*> rows = unprivilegedRows();
    for (u64 done = 0; done < scaled(15000); ++done) {
        // Half of them lie one bit away from a row, where a mistake is likeliest.
        const u32 word =
            done % 2 == 0 ? generator.below(u64{1} << 32)
                          : generator.wordOf(*rows[generator.below(rows.size())]) ^ 1U << generator.below(32);
        if (!dependsOnPrivilege(word)) {
            campaign.compare({word});
        }
    }
}

}  // namespace glassbox::test::fuzz
