// Random A64 instructions on every engine, against an outside oracle.

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "cpu/arm/a64/decoder.h"
#include "tests/differential/a64/generator.h"
#include "tests/differential/shrink.h"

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

// Loading a pair into one register leaves it UNKNOWN.
bool hasUnknownResult(u32 word) {
    constexpr Encoding kLoadPair{"xx 101 x 0 xx 1 xxxxxxxxxxxxxxxxxxxxxx"};
    constexpr Encoding kLoadExclusivePair{"1x 001000 011 xxxxxxxxxxxxxxxxxxxxx"};
    const bool loadsPair = kLoadPair.where("").matches(word) || kLoadExclusivePair.where("").matches(word);
    return loadsPair && bitField(word, 0, 5) == bitField(word, 10, 5);
}

// Unicorn 2.0 compares the narrow atomic maxima and minima at 64 bits, and takes the address -1 for an open
// exclusive monitor. It also extends the sign of a scalar half that it converts to fixed point.
bool misleadsOracle(const Case& c) {
    constexpr Encoding kAtomicExtreme{"size:2 111000 xx 1 xxxxx 01xx 00 xxxxxxxxxx"};
    constexpr Encoding kHalfToFixed{"010 111110 001x xxx 111111 xxxxxxxxxx"};
    constexpr Encoding kCompareAndSwap{"xx 001000 xx 1 xxxxx x 11111 xxxxxxxxxx"};
    return std::ranges::any_of(c.code, [&](u32 word) {
        if (kCompareAndSwap.where("").matches(word) &&
            c.initial.x[bitField(word, 5, 5)] - kCode < kCodeBytes) {
            return true;  // Our code is in ROM, which refuses only the stores that happen.
        }
        return kAtomicExtreme.where("size!=11").matches(word) || hasUnknownResult(word) ||
               kHalfToFixed.where("").matches(word) ||
               (isExclusive(word) && c.initial.x[bitField(word, 5, 5)] == ~u64{0});
    });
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

// Arm ARM D1.3.6: an abort leaves UNKNOWN the memory that its instruction stores to, and the registers
// that it loads, but for its base.
void allowForAbort(const Case& c, const Snapshot& ours, Snapshot& oracle) {
    if (!oracle.aborted || !c.holds(oracle.pc)) {
        return;
    }
    const u32 word = c.code[(oracle.pc - kCode) / 4];
    oracle.data = ours.data;
    for (const unsigned lowest : {0, 10}) {
        const unsigned number = bitField(word, lowest, 5);
        oracle.x[number] = number == bitField(word, 5, 5) ? oracle.x[number] : ours.x[number];
        oracle.v[number] = ours.v[number];
    }
    for (unsigned next = 1; next < 4; ++next) {
        oracle.v[(word + next) % 32] = ours.v[(word + next) % 32];
    }
}

NamedState named(const Snapshot& state) {
    using ir::Bits;
    NamedState result{{{"pc", Bits{state.pc}},
                       {"nzcv", Bits{state.nzcv}},
                       {"fpcr", Bits{state.fpcr}},
                       {"fpsr", Bits{state.fpsr}}},
                      {state.data.begin(), state.data.end()}};
    for (unsigned index = 0; index < 32; ++index) {
        result.registers[index == 31 ? "sp" : fmt::format("x{}", index)] = Bits{state.x[index]};
        result.registers[fmt::format("v{}", index)] = Bits{state.v[index][0], state.v[index][1]};
    }
    if (state.undefined || state.aborted) {
        result.exception = static_cast<unsigned>(state.aborted ? arm::ExceptionClass::DataAbort
                                                               : arm::ExceptionClass::Unknown);
    }
    return result;
}

std::string nameOf(const Case& c) {
    std::vector<std::string_view> names;
    for (const u32 word : c.code) {
        const Row* row = arm::a64::decode(word);
        names.push_back(row == nullptr ? "unallocated" : row->name);
    }
    return fmt::format("{}", fmt::join(names, "; "));
}

// Runs cases against one model of the oracle.
class Campaign {
public:
    Campaign(const Settings& settings, Ledger& ledger, std::string_view model)
        : settings_(settings),
          ledger_(ledger),
          model_(settings.model.empty() ? model : settings.model),
          oracle_(model) {}

    Generator& generator() { return generator_; }

    // Returns whether all of the code ran, from some state.
    bool compare(const std::vector<u32>& code, unsigned states) {
        bool ran = false;
        for (; states > 0; --states) {
            const Case c = generator_.caseFor(code);
            if (c.steps == 0 || misleadsOracle(c)) {
                continue;
            }
            if (differs(c)) {
                report(c);
                break;
            }
            ledger_.instructions += c.steps;
            ledger_.faults += expected_.aborted || expected_.undefined ? 1 : 0;
            ledger_.pageCrossings += c.crossesPage ? 1 : 0;
            ran |= c.steps == code.size() && !expected_.undefined && !expected_.aborted;
            if (expected_.undefined) {
                break;
            }
        }
        return ran;
    }
    bool compare(const std::vector<u32>& code) { return compare(code, settings_.statesForEachCode(2)); }

    void requireGeneratedCode() const {
        if (jit_.stats().generatedEntries == 0) {
            throw std::logic_error("no generated code ran");
        }
    }

private:
    bool differs(const Case& c) {
        expected_ = oracle_.run(c);
        actual_ = interpreter_.run(c);
        allowForAbort(c, actual_, expected_);
        if (actual_ != expected_) {
            sides_ = "the interpreter against Unicorn";
            return true;
        }
        actual_ = jit_.run(c);
        sides_ = "the JIT against Unicorn";
        return actual_ != expected_;
    }

    void report(Case c) {
        const auto stillFails = [&] {
            generator_.measure(c);
            return c.steps != 0 && !misleadsOracle(c) && differs(c);
        };
        shrinkCode(c.code, stillFails);
        if (!ledger_.has(nameOf(c))) {
            shrinkState(c.initial, Snapshot{}, stillFails);
            stillFails();
            const auto* bytes = reinterpret_cast<const u8*>(c.code.data());
            Mismatch mismatch{nameOf(c),     sides_,           {bytes, bytes + c.code.size() * sizeof(u32)},
                              named({}),     named(c.initial), named(expected_),
                              named(actual_)};
            ledger_.add(mismatch);
        }
    }

    const Settings& settings_;
    Ledger& ledger_;
    const std::string_view model_;
    Generator generator_{settings_.seed, model_};
    Oracle oracle_;
    Subject interpreter_{model_, emu::Engine::Interpreter};
    Subject jit_{model_, emu::Engine::Jit};

    // Of the latest comparison.
    Snapshot expected_, actual_;
    const char* sides_ = "";
};

// The oracle's max has later extensions in encodings that Armv8.0 reserves, so it judges only the words
// that need it.
class Campaigns {
public:
    Campaigns(const Settings& settings, Ledger& ledger)
        : ledger_(ledger), baseline_(settings, ledger, "cortex-a72"), extended_(settings, ledger, "max") {}

    bool isImplemented(u32 word) { return !max_.run({{word}, {}, 1}).undefined; }
    Campaign& judgeOf(u32 word) {
        return baseline_.generator().isUndefined(word) && isImplemented(word) ? extended_ : baseline_;
    }

    void exerciseOnly(std::string_view name) {
        if (std::ranges::count(rows_, name, &Row::name) == 0) {
            throw emu::InputError("no row that can be compared has that name");
        }
        for (const Row* row : rows_) {
            if (row->name == name) {
                exercise(*row);
            }
        }
    }

    void runRound() {
        constexpr unsigned kSequences = 2000, kRawWords = 10'000;
        for (const Row* row : rows_) {
            exercise(*row);
        }
        for (unsigned done = 0; done < kSequences; ++done) {
            baseline_.compare(drawSequence());
        }
        Generator& generator = baseline_.generator();
        for (unsigned done = 0; done < kRawWords; ++done) {
            // Half of them lie one bit away from a row, where a mistake is likeliest.
            const u32 word =
                done % 2 == 0 ? generator.below(u64{1} << 32) : drawWord() ^ 1U << generator.below(32);
            if (!dependsOnPrivilege(word)) {
                baseline_.compare({word}, 1);
            }
        }
        baseline_.requireGeneratedCode();
    }

private:
    // Goes on until some word of the row has run.
    void exercise(const Row& row) {
        constexpr unsigned kMostTries = 2000;
        const unsigned words = std::popcount(~row.pattern.mask) > 20 ? 100 : 15;
        bool ran = false;
        for (unsigned done = 0; done < words || (!ran && done < kMostTries); ++done) {
            const u32 word = baseline_.generator().wordOf(row);
            ran |= judgeOf(word).compare({word});
        }
        if (!ran && ledger_.mismatches() == 0) {
            throw std::logic_error(fmt::format("no word of the row {} ran", row.name));
        }
    }

    u32 drawWord() { return baseline_.generator().wordOf(*rows_[baseline_.generator().below(rows_.size())]); }

    std::vector<u32> drawSequence() {
        Generator& generator = baseline_.generator();
        const u64 scalarShare = generator.below(4);
        std::vector<u32> code;
        for (const u64 length = 2 + generator.below(14); code.size() < length;) {
            u32 word = drawWord();
            for (const bool wantsScalar = generator.below(3) < scalarShare;
                 wantsScalar && bitField(word, 25, 3) == 0b111;) {
                word = drawWord();
            }
            // Exclusives that do not pair up exactly are CONSTRAINED UNPREDICTABLE.
            if (!generator.isUndefined(word) && !isExclusive(word)) {
                code.push_back(word);
            }
        }
        return code;
    }

    Ledger& ledger_;
    Campaign baseline_, extended_;
    Subject max_{"max", emu::Engine::Interpreter};
    const std::vector<const Row*> rows_ = unprivilegedRows();
};

}  // namespace
}  // namespace glassbox::test::fuzz

namespace glassbox::test {

void fuzzA64(const Settings& settings, Ledger& ledger) {
    if (!settings.model.empty() && arm::findModel(settings.model) == nullptr) {
        throw emu::InputError("unknown CPU " + emu::quote(settings.model));
    }
    fuzz::Campaigns campaigns{settings, ledger};
    do {
        settings.only.empty() ? campaigns.runRound() : campaigns.exerciseOnly(settings.only);
    } while (ledger.wantsMore());
}

std::vector<FormStatus> surveyA64(const Settings& settings, Ledger& ledger, std::span<const u32> words) {
    constexpr unsigned kStates = 16;
    fuzz::Campaigns campaigns{settings, ledger};
    std::vector<FormStatus> statuses;
    for (const u32 word : words) {
        const bool isSystem = fuzz::dependsOnPrivilege(word);
        const bool isImplemented =
            isSystem ? arm::a64::decode(word) != nullptr : campaigns.isImplemented(word);
        statuses.push_back({fmt::format("{:08x}", word), isImplemented,
                            isImplemented && !isSystem && campaigns.judgeOf(word).compare({word}, kStates)});
    }
    return statuses;
}

}  // namespace glassbox::test
