#pragma once

#include "emu/machine.h"
#include "frontend/conform/case.h"

namespace glassbox::conform {

// Runs cases of one instruction set on one engine.
class CaseRunner {
public:
    static constexpr u64 kMaxSteps = 10'000'000;

    // Empty if no CPU implements the instruction set.
    static std::optional<CaseRunner> make(std::string_view isa, emu::Engine engine);

    // Returns a line for each thing that is wrong. Throws InputError if the case names a register that the
    // CPU lacks, or a value too wide for its register.
    std::vector<std::string> run(const Case& test);

private:
    CaseRunner(std::unique_ptr<emu::Machine> machine, emu::Engine engine);

    unsigned findRegister(const std::string& name, const ir::Bits& value) const;
    void load(const Case& test);
    std::optional<std::string> execute(const Case& test);
    u64 findException(const Case& test);
    void compareRegisters(const CaseState& expected, std::vector<std::string>& problems) const;
    void compareRam(const CaseState& expected, std::vector<std::string>& problems) const;

    std::unique_ptr<emu::Machine> machine_;
    emu::Engine engine_;
};

}  // namespace glassbox::conform
