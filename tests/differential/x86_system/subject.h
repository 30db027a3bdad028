#pragma once

#include <optional>

#include "cpu/x86/x86_cpu.h"
#include "emu/bus/bus.h"
#include "emu/code/executor.h"
#include "tests/differential/x86_system/case.h"

namespace glassbox::x86::system_fuzz {

inline constexpr unsigned kMostSteps = 16;  // Bochs's timer allows several times as many.

// How our CPU went through a case.
struct Trial {
    Outcome outcome;
    std::vector<emu::ExceptionRecord> events;
    u32 flagsSeen = 0;  // Each flag that was set between any two steps.
    bool hasSwitchedTasks = false;
    bool hasEnteredUserHandler = false;
    bool hasHalted = false;
    unsigned steps = 0;  // Until it came to rest.
};

// Our CPU on one engine, with the arena as its only memory.
class Subject final : emu::BusTarget, LocalApic {
public:
    Subject(const Model& model, emu::Engine engine);

    // Goes step by step. Empty if the case is unfit for Bochs: it leaves the arena, runs data as code, or
    // does not come to rest soon.
    std::optional<Trial> explore(const Case& c);
    // Runs a case that is known to be fit.
    Outcome run(const Case& c, unsigned steps);
    bool ranGeneratedCode() const { return executor_.stats().generatedEntries > 0; }

private:
    void load(const Case& c);
    Outcome unload(const Case& c);
    void flip(const Case& c);
    bool comesToRest(const Case& c);
    std::optional<u64> physicalOf(u64 address) const;
    bool isAtKnownCode(const Case& c) const;
    void note(const emu::ExceptionRecord& event);

    // All that lies outside the arena.
    u64 read(u64, unsigned) override { return stray(); }
    void write(u64, unsigned, u64) override { stray(); }
    u64 peek(u64, unsigned) override { return 0; }
    u64 stray() {
        hasStrayed_ = true;
        return 0;
    }

    u8 acknowledgeInterrupt() override {
        cpu_.intrInput().set(false);
        return kExternalVector;
    }
    std::optional<u64> readMsr(u32) override { return stray(); }
    bool writeMsr(u32, u64) override { return stray() == 0; }
    u8 taskPriority() const override { return 0; }
    void setTaskPriority(u8 priority) override { hasStrayed_ |= priority != 0; }
    bool isGloballyEnabled() const override { return true; }
    u32 initialId() const override { return 0; }
    void timestampMoved() override { stray(); }

    emu::Clock clock_;
    emu::Ram ram_{kArenaBytes};
    emu::Bus bus_{ram_};
    X86Cpu cpu_;
    emu::Executor executor_;
    Trial trial_;
    bool hasStrayed_ = false;
};

}  // namespace glassbox::x86::system_fuzz
