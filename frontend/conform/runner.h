#pragma once

#include <unordered_map>

#include "emu/machine/machine.h"
#include "frontend/conform/test.h"

namespace glassbox::conform {

// Runs tests that need the same machine, on one engine.
class Runner {
public:
    static constexpr u64 kMaxSteps = 10'000'000;

    // With `steps`, the engine gets one step at a time, as from a debugger.
    Runner(const Test& sample, emu::Engine engine, bool steps = false);

    emu::Machine& machine() { return *machine_; }
    // Boots the machine into the test's initial state, as every later boot does while `test` lives. Throws
    // InputError if it names a register that the CPU lacks, or a value too wide for its register.
    void load(const Test& test);
    // Returns a line for each thing that is wrong.
    std::vector<std::string> run(const Test& test);
    // A line for each of the first few instructions.
    std::vector<std::string> disassemble(const Test& test);

private:
    struct Register {
        unsigned index;
        unsigned bits;
    };

    Register find(const std::string& name, const ir::Bits& value) const;
    void writeUserRam();
    void writeRealModeRam();
    void writeInitialState();
    emu::Executor::Outcome advance(u64 maxSteps);
    std::optional<std::string> runToEndOfCode();
    std::optional<std::string> runInRealMode();
    void compareRegisters(std::vector<std::string>& problems) const;
    void compareRam(std::vector<std::string>& problems) const;

    const emu::Engine engine_;
    const bool steps_;
    const bool isRealMode_;
    const std::unique_ptr<emu::Machine> machine_;
    std::unordered_map<std::string, Register> registers_;
    const Test* test_ = nullptr;
    u64 breakpoint_ = 0;
    std::optional<emu::ExceptionRecord> exception_;
    std::vector<std::pair<u64, u64>> dirtyRam_;  // Addresses and sizes, in real mode.
};

}  // namespace glassbox::conform
