#pragma once

#include <optional>
#include <span>

#include "ir/integers.h"

namespace glassbox::emu {

class Bus;
class Inspector;

// Guest memory as a debugger sees it: without side effects, and whatever its permissions.
class MemoryView {
public:
    enum class Space : u8 { Virtual, Physical };

    MemoryView(Bus& bus, const Inspector& inspector, Space space = Space::Virtual)
        : bus_(bus), inspector_(inspector), space_(space) {}

    // Returns how many bytes there were before the first that is not mapped. Devices are peeked at.
    std::size_t read(u64 address, std::span<u8> bytes) const;
    std::optional<u64> readWord(u64 address, unsigned bytes) const;
    // Writes all of them, to RAM or ROM, or none.
    bool write(u64 address, std::span<const u8> bytes) const;
    // The first match in RAM that starts within `bytes` bytes from `address`. A gigabyte takes about 0.1 s.
    std::optional<u64> find(std::span<const u8> pattern, u64 address, u64 bytes) const;

    std::optional<u64> physical(u64 address) const;

private:
    std::optional<u64> ramOffset(u64 address) const;

    Bus& bus_;
    const Inspector& inspector_;
    Space space_;
};

}  // namespace glassbox::emu
