#pragma once

#include "cpu/arm/syndrome.h"
#include "emu/code/executor.h"
#include "tests/differential/arm/case.h"

namespace glassbox::test::fuzz {

// Glassbox, on one engine.
class Subject {
public:
    Subject(std::string_view model, InstructionSet set, emu::Engine engine);

    void load(const Case& c);
    // Returns false if an exception was raised, and then leaves the CPU at its instruction.
    bool step(unsigned count = 1);
    Snapshot run(const Case& c);

    const arm::ArmCpu& cpu() const { return cpu_; }
    const emu::ExecutionStats& stats() const { return executor_.stats(); }
    const std::optional<emu::ExceptionRecord>& exception() const { return exception_; }
    bool raised(arm::ExceptionClass kind) const {
        return exception_ && arm::classOf(exception_->code) == kind;
    }

private:
    emu::Clock clock_;
    emu::Ram ram_;
    emu::Bus bus_{ram_};
    arm::ArmCpu cpu_;
    emu::Executor executor_;
    arm::State resetState_;
    Code loaded_;
    std::optional<emu::ExceptionRecord> exception_;
};

}  // namespace glassbox::test::fuzz
