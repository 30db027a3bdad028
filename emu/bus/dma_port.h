#pragma once

#include <functional>
#include <span>

#include "emu/bus/bus.h"

namespace glassbox::emu {

// How a device reads and writes the physical address space. It reaches RAM, and the targets that take DMA.
// Other bytes read as all ones, and writes to them vanish.
class DmaPort {
public:
    // `onChange` is told when the port is enabled or disabled.
    explicit DmaPort(
        Bus& bus, std::function<void()> onChange = [] {})
        : bus_(bus), onChange_(std::move(onChange)) {}

    // On PCI this follows the function's Bus Master Enable bit. Each device heeds it in its own way.
    bool isEnabled() const { return isEnabled_; }
    void setEnabled(bool isEnabled);
    // For a device whose saved state holds it.
    void visitEnabled(StateVisitor& v, std::string_view name) { v(name, isEnabled_); }

    bool isRam(u64 address, u64 bytes, bool forWrite) const {
        return bus_.ramOffset(address, bytes, forWrite).has_value();
    }
    void read(u64 address, std::span<u8> bytes) const;
    void write(u64 address, std::span<const u8> bytes) const;

private:
    template <typename Byte>
    void forEachDeviceAccess(u64 address, std::span<Byte> bytes, bool forWrite, auto visit) const;

    Bus& bus_;
    std::function<void()> onChange_;
    bool isEnabled_ = true;
};

}  // namespace glassbox::emu
