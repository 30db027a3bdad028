#pragma once

#include <functional>
#include <span>

#include "ir/integers.h"

namespace glassbox::devices {

// The Power State Coordination Interface 1.0 (Arm DEN 0022), for a machine with one CPU.
struct Psci {
    u64 cpuAffinity = 0;
    std::function<void()> suspendCpu;  // Until an interrupt.
    std::function<void()> switchCpuOff;
    std::function<void()> switchSystemOff;
    std::function<void()> resetSystem;
    bool has64BitCalls = true;

    // Takes x0 to x3, and returns the new x0.
    i64 call(std::span<const u64, 4> registers) const;
};

}  // namespace glassbox::devices
