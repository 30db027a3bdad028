#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "cpu/arm/arm_cpu.h"
#include "emu/executor.h"
#include "tests/differential/campaign.h"

struct uc_struct;

namespace glassbox::test::fuzz {

// What an unprivileged program can see.
struct Snapshot {
    std::array<u64, 32> x{};  // The last is SP.
    std::array<arm::VectorRegister, 32> v{};
    u64 nzcv = 0, fpcr = 0, fpsr = 0;
    u64 pc = kCode;
    bool undefined = false;  // It stopped at pc, on an undefined instruction.
    bool aborted = false;
    std::array<u8, kDataBytes> data{};

    bool operator==(const Snapshot&) const = default;
};

struct Case {
    std::vector<u32> code;
    Snapshot initial;
    unsigned steps = 0;
    // An exception follows its steps, so it needs no limit, under which the JIT would take them one by one.
    bool endsItself = false;
    bool crossesPage = false;  // As far as the generator knows.

    bool holds(u64 address) const { return address - kCode < code.size() * sizeof(u32); }
};

bool isExclusive(u32 word);

// Glassbox, on one engine.
class Subject {
public:
    Subject(std::string_view model, emu::Engine engine);

    void load(const Case& c);
    // Returns false if an exception was taken.
    bool step(unsigned count = 1);
    Snapshot run(const Case& c);

    const arm::ArmCpu& cpu() const { return cpu_; }
    const emu::ExecutionStats& stats() const { return executor_.stats(); }

private:
    emu::Clock clock_;
    emu::Ram ram_;
    emu::Bus bus_{ram_};
    arm::ArmCpu cpu_;
    emu::Executor executor_;
    arm::State resetState_;
    std::vector<u32> loaded_;
};

// Unicorn, as the CPU of the same name.
class Oracle {
public:
    explicit Oracle(std::string_view model);

    Snapshot run(const Case& c);

private:
    template <typename Access>
    static void forEachRegister(Snapshot& snapshot, Access access);

    std::unique_ptr<uc_struct, void (*)(uc_struct*)> unicorn_;
    std::optional<u32> raised_;
    std::vector<u32> loaded_;
    alignas(kCodeBytes) std::array<u8, kDataBytes> data_{};
};

}  // namespace glassbox::test::fuzz
