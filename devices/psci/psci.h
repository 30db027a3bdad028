#pragma once

#include <functional>
#include <span>

#include "ir/integers.h"

namespace glassbox::devices {

// The Power State Coordination Interface 1.0 (Arm DEN 0022). Its callers name a CPU by affinity.
struct Psci {
    static constexpr u32 kCpuSuspend = 0x8400'0001, kCpuOff = 0x8400'0002, kCpuOn = 0x8400'0003;
    static constexpr u32 kUses64Bits = 1 << 30;

    unsigned cpuCount = 1;
    std::function<bool(unsigned cpu)> isOn;
    std::function<void(unsigned cpu, u64 entry, u64 context)> switchCpuOn;
    std::function<void()> suspendCpu;  // The caller, until an interrupt.
    std::function<void()> switchCpuOff;
    std::function<void()> switchSystemOff;
    std::function<void()> resetSystem;
    bool has64BitCalls = true;

    // Takes x0 to x3, and returns the new x0.
    i64 call(std::span<const u64, 4> registers) const;
};

}  // namespace glassbox::devices
