#pragma once

#include "emu/base/execution_stats.h"
#include "emu/processor/cpu.h"

namespace glassbox::emu {

// Carries one CPU's accesses to devices and ports, and charges it for the time that they take.
class DeviceAccess {
public:
    struct Target {
        Bus::DeviceHit device;
        AccessCost cost;
    };

    DeviceAccess(Cpu& cpu, Bus& bus, ExecutionStats& stats) : cpu_(cpu), bus_(bus), stats_(stats) {}

    // For an access, or for so many of its bytes. Empty if nothing answers there.
    std::optional<Target> find(const ir::Access& access, u64 physical, unsigned bytes) const;
    void transfer(const Target& target, bool isStore, std::span<u8> data);
    // It is at most four bytes wide.
    void transferAtPort(u16 port, bool isStore, std::span<u8> data);

private:
    void charge(const AccessCost& cost);

    Cpu& cpu_;
    Bus& bus_;
    ExecutionStats& stats_;
};

}  // namespace glassbox::emu
