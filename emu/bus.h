#pragma once

#include <optional>
#include <vector>

#include "emu/ram.h"

namespace glassbox::emu {

// A window of registers on the bus. Accesses are of 1 to 8 bytes, and lie within the window.
class BusTarget {
public:
    virtual ~BusTarget() = default;
    virtual u64 read(u64 offset, unsigned bytes) = 0;
    virtual void write(u64 offset, unsigned bytes, u64 value) = 0;
    // What read() would return, with no side effect.
    virtual u64 peek(u64 offset, unsigned bytes) = 0;
};

// The physical address space. It is laid out before the guest starts.
class Bus {
public:
    explicit Bus(Ram& ram) : ram_(ram) {}

    Ram& ram() const { return ram_; }

    // All three are multiples of the page size.
    void mapRam(u64 base, u64 bytes, u64 ramOffset = 0) { ramWindows_.push_back({base, bytes, ramOffset}); }
    void mapDevice(u64 base, u64 bytes, BusTarget& target) {
        deviceWindows_.push_back({base, bytes, &target});
    }

    // Where the range lies in RAM, if all of it does.
    std::optional<u64> ramOffset(u64 address, u64 bytes = 1) const {
        for (const RamWindow& window : ramWindows_) {
            if (contains(window.base, window.bytes, address, bytes)) {
                return address - window.base + window.ramOffset;
            }
        }
        return std::nullopt;
    }

    struct DeviceHit {
        BusTarget* target;
        u64 offset;
    };
    std::optional<DeviceHit> deviceAt(u64 address, u64 bytes) const {
        for (const DeviceWindow& window : deviceWindows_) {
            if (contains(window.base, window.bytes, address, bytes)) {
                return DeviceHit{window.target, address - window.base};
            }
        }
        return std::nullopt;
    }

private:
    struct RamWindow {
        u64 base, bytes, ramOffset;
    };
    struct DeviceWindow {
        u64 base, bytes;
        BusTarget* target;
    };

    static bool contains(u64 base, u64 size, u64 address, u64 bytes) {
        return bytes <= size && address - base <= size - bytes;
    }

    Ram& ram_;
    std::vector<RamWindow> ramWindows_;
    std::vector<DeviceWindow> deviceWindows_;
};

}  // namespace glassbox::emu
