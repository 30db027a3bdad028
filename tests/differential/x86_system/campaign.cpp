// Runs privileged cases on each engine and on Bochs, and keeps the score.

#include "tests/differential/campaign.h"

#include <fmt/format.h>

#include "emu/base/input_error.h"
#include "tests/differential/x86_system/bochs.h"
#include "tests/differential/x86_system/case_file.h"
#include "tests/differential/x86_system/families.h"
#include "tests/differential/x86_system/report.h"
#include "tests/differential/x86_system/rules.h"

namespace glassbox::x86::system_fuzz {
namespace {

constexpr const char* kLikeBochs = "max,-la57,-pks,-svm";

constexpr u64 kCasesInARound = 11'000;
constexpr u64 kCasesForARegion = 8;
constexpr unsigned kSpareSteps = 400;
constexpr u64 kMostMismatchesShown = 500;

// Cases, by what our CPU met in them.
struct Score {
    u64 cases = 0, unfit = 0, clean = 0, shutdowns = 0, amended = 0, setAside = 0, mismatches = 0;
    std::map<u32, u64> firstExceptions;
};

struct Entry {
    const Family* family;
    u64 seed;
    Trial trial;
};

class Campaign {
public:
    Campaign(const test::Settings& settings, const std::string& path)
        : settings_(settings),
          path_(path),
          model_(parseModel(settings.model.empty() ? kLikeBochs : settings.model)),
          seed_(settings.seed) {
        for (const Family& family : families()) {
            if (settings.only.empty() || settings.only == family.name) {
                chosen_.push_back(&family);
            }
        }
        if (chosen_.empty()) {
            throw emu::InputError("there is no family " + emu::quote(settings.only));
        }
    }

    // Returns the number of mismatches.
    u64 run() {
        const u64 wanted = settings_.instructions != 0 ? settings_.instructions : kCasesInARound;
        while (total_.cases < wanted) {
            runBatch(std::min<u64>(wanted - total_.cases, kMostCasesInABatch), wanted == 1);
        }
        if (!jit_.ranGeneratedCode()) {
            throw std::logic_error("the JIT ran no generated code");
        }
        printScores();
        return total_.mismatches;
    }

private:
    // Each seed gives the next, so a run that starts from a case's seed starts with that case.
    void runBatch(u64 count, bool isAlone) {
        std::vector<Case> cases;
        std::vector<Entry> entries;
        for (; cases.size() < count; seed_ = Dice{~seed_}.next()) {
            const Family& family = *chosen_[(total_.cases + cases.size()) % chosen_.size()];
            Case made = family.make(seed_);
            if (std::optional<Trial> trial = interpreter_.explore(made)) {
                cases.push_back(std::move(made));
                entries.push_back({&family, seed_, std::move(*trial)});
            } else {
                tally(family, [](Score& score) { ++score.unfit; });
            }
        }
        OracleReport report = runOnBochs(cases, isAlone ? Pace::Careful : Pace::Quick);
        if (isAlone) {
            fmt::print("{}{}{}", describe(cases[0], true), describe(entries[0].trial.events), report.log);
        }
        std::vector<Case> doubtful;
        std::vector<const Entry*> doubtfulEntries;
        for (unsigned index = 0; index < count; ++index) {
            const Entry& entry = entries[index];
            tally(*entry.family, [&](Score& score) { classify(score, entry.trial); });
            if (enginesAgree(cases[index], entry) &&
                !reconcile(cases[index], entry, report.outcomes[index])) {
                doubtful.push_back(cases[index]);
                doubtfulEntries.push_back(&entry);
            }
        }
        if (!doubtful.empty()) {
            report = runOnBochs(doubtful, Pace::Careful);
        }
        for (unsigned index = 0; index < doubtful.size(); ++index) {
            const Entry& entry = *doubtfulEntries[index];
            if (!reconcile(doubtful[index], entry, report.outcomes[index])) {
                complain(doubtful[index], entry, "we differ from Bochs",
                         describeDifference(doubtful[index], report.outcomes[index], entry.trial.outcome));
                save(doubtful[index], entry, report.outcomes[index]);
            }
        }
    }

    template <typename Count>
    void tally(const Family& family, Count count) {
        count(scores_[&family]);
        count(total_);
    }

    static void classify(Score& score, const Trial& trial) {
        const auto first =
            std::ranges::find(trial.events, emu::ExceptionRecord::Kind::Fault, &emu::ExceptionRecord::kind);
        ++score.cases;
        if (trial.outcome.ending == Ending::Shutdown) {
            ++score.shutdowns;
        } else if (first == trial.events.end()) {
            ++score.clean;
        } else {
            ++score.firstExceptions[first->code];
        }
    }

    // A region runs only if it is granted steps to spare, and that costs more than all the rest of a case.
    bool enginesAgree(const Case& c, const Entry& entry) {
        const unsigned spareSteps = entry.seed % kCasesForARegion == 0 ? kSpareSteps : 0;
        const Outcome compiled = jit_.run(c, entry.trial.steps + spareSteps);
        if (compiled != entry.trial.outcome) {
            complain(c, entry, "the JIT differs from the interpreter",
                     describeDifference(c, entry.trial.outcome, compiled));
        }
        return compiled == entry.trial.outcome;
    }

    // Returns whether the outcomes agree, or the rules explain all that differs.
    bool reconcile(const Case& c, const Entry& entry, Outcome& bochs) {
        const Outcome& ours = entry.trial.outcome;
        const Dispute dispute{c, entry.trial, bochs};
        std::vector<const Rule*> used;
        for (const Rule& rule : rules()) {
            if (bochs == ours) {
                break;
            }
            if (!rule.applies(dispute)) {
                continue;
            }
            if (rule.amend == nullptr) {
                ++uses_[&rule];
                tally(*entry.family, [](Score& score) { ++score.setAside; });
                return true;
            }
            if (bochs.ending == Ending::AtRest && ours.ending == Ending::AtRest) {
                Outcome amended = bochs;
                rule.amend({c, entry.trial, amended});
                if (std::exchange(bochs, amended) != amended) {
                    used.push_back(&rule);
                }
            }
        }
        if (bochs == ours && !used.empty()) {
            std::ranges::for_each(used, [&](const Rule* rule) { ++uses_[rule]; });
            tally(*entry.family, [](Score& score) { ++score.amended; });
        }
        return bochs == ours;
    }

    void complain(const Case& c, const Entry& entry, std::string_view sides, const std::string& difference) {
        tally(*entry.family, [](Score& score) { ++score.mismatches; });
        if (total_.mismatches <= kMostMismatchesShown) {
            fmt::print("{}: glassbox-fuzz --isa x86-system{} --only {} --seed {} --instructions 1\n{}{}{}\n",
                       sides, settings_.model.empty() ? "" : " -cpu " + settings_.model, entry.family->name,
                       entry.seed, describe(c, false), describe(entry.trial.events), difference);
        }
    }

    // One mismatch of each family is enough.
    void save(const Case& c, const Entry& entry, const Outcome& expected) {
        if (savedFamilies_.contains(entry.family)) {
            return;
        }
        const std::string name = fmt::format("{}, seed {}", entry.family->name, entry.seed);
        if (const std::optional<std::string> line = caseFileLine(name, c, entry.trial, expected)) {
            if (!file_) {
                file_.emplace("case file", path_, emu::File::Mode::Create);
            }
            file_->write({reinterpret_cast<const u8*>(line->data()), line->size()});
            savedFamilies_.insert(entry.family);
        }
    }

    void printScores() const {
        constexpr std::string_view kRow = "{:<15}{:>8}{:>7}{:>8}{:>7}{:>11}{:>8}{:>9}  {}\n";
        const auto printRow = [&](std::string_view name, const Score& score) {
            std::string exceptions;
            for (const auto& [vector, count] : score.firstExceptions) {
                exceptions += fmt::format(" {}:{}", vector, count);
            }
            fmt::print(kRow, name, score.cases, score.unfit, score.amended, score.setAside, score.mismatches,
                       score.clean, score.shutdowns, exceptions);
        };
        fmt::print(kRow, "family", "cases", "unfit", "amended", "aside", "mismatches", "clean", "shutdown",
                   " first exception");
        for (const auto& [family, score] : scores_) {
            printRow(family->name, score);
        }
        printRow("all", total_);
        for (const auto& [rule, count] : uses_) {
            if (count != 0) {
                fmt::print("rule {} {}: {} ({})\n", rule->name, count, rule->reason, rule->section);
            }
        }
        fmt::print("{} cases, {} amended and {} set aside by rules, {} mismatches\n", total_.cases,
                   total_.amended, total_.setAside, total_.mismatches);
    }

    const test::Settings& settings_;
    const std::string& path_;
    std::optional<emu::File> file_;
    std::set<const Family*> savedFamilies_;
    const Model model_;
    Subject interpreter_{model_, emu::Engine::Interpreter};
    Subject jit_{model_, emu::Engine::Jit};
    std::vector<const Family*> chosen_;
    u64 seed_;
    std::map<const Family*, Score> scores_;
    Score total_;
    std::map<const Rule*, u64> uses_;
};

}  // namespace
}  // namespace glassbox::x86::system_fuzz

glassbox::u64 glassbox::test::fuzzX86System(const Settings& settings, const std::string& path) {
    return x86::system_fuzz::Campaign{settings, path}.run();
}
