#pragma once

#include <unordered_map>

#include "emu/base/table.h"
#include "emu/machine/machine.h"
#include "frontend/conform/test.h"

namespace glassbox::conform {

// One way of running code: the interpreter, or one tier of the JIT.
struct Subject {
    emu::Engine engine;
    emu::Tier tier = emu::Tier::Warm;

    std::string name() const;
    auto operator<=>(const Subject&) const = default;  // NOLINT(modernize-use-nullptr): A false alarm.
};

// Runs tests that need the same machine, on one subject.
class Runner {
public:
    // With `steps`, the engine gets one step at a time, as from a debugger.
    Runner(const Test& sample, Subject subject, bool steps = false);

    emu::Machine& machine() { return *machine_; }
    // Boots the machine into the test's initial state, as every later boot does while `test` lives. Throws
    // InputError if it names a register that the CPU lacks, or a value too wide for its register.
    void load(const Test& test);
    // Returns a line for each thing that is wrong.
    std::vector<std::string> run(const Test& test);
    // What the test expects at its end, beside what the machine holds now.
    emu::Table compare(const Test& test) const;
    // A line for each of the first few instructions.
    std::vector<std::string> disassemble(const Test& test);

private:
    struct Register {
        unsigned index;
        unsigned bits;
    };

    struct Counters {
        u64 generatedEntries, interpretedSteps, replays;
    };
    // One thing that a test expects, in words.
    struct Finding {
        std::string what, expected, actual, mask;
        bool differs;
    };

    Register find(const std::string& name, const ir::Bits& value) const;
    void writeCaseRam();
    void writeRealModeRam();
    void writeInitialState();
    emu::Executor::Outcome advance(u64 maxSteps);
    std::optional<std::string> runLoaded();
    std::optional<std::string> runCase();
    std::optional<std::string> runInRealMode();
    std::optional<std::string> checkEngine(const Counters& before) const;
    std::optional<Finding> compare(const RegisterValue& expected, bool wantsMatches) const;
    std::optional<Finding> compare(const RamValue& expected, bool wantsMatches) const;
    std::vector<Finding> findings(const Test& test, bool wantsMatches) const;

    const Subject subject_;
    const bool steps_;
    const bool isRealMode_;  // For SingleStepTests.
    const std::unique_ptr<emu::Machine> machine_;
    std::unordered_map<std::string, Register> registers_;
    const Test* test_ = nullptr;
    bool isRehearsing_ = false;
    std::vector<u64> breakpoints_;
    std::optional<emu::ExceptionRecord> exception_;
    std::vector<std::pair<u64, u64>> dirtyRam_;  // Addresses and sizes, in real mode.
};

}  // namespace glassbox::conform
