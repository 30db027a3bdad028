#include "devices/boards/pc/isa_slots.h"

#include <fmt/core.h>

#include "emu/base/input_error.h"

namespace glassbox::devices::pc {

namespace {
constexpr unsigned kCascadeIrq = 2, kRedirectedIrq = 9, kIrqCount = 16;
constexpr unsigned kCascadeChannel = 4, kChannelCount = 8;
constexpr u32 kPortCount = 0x1'0000;
}  // namespace

void IsaSlots::claimPorts(const emu::Ports::Window& window) {
    if (window.base >= kPortCount || window.count > kPortCount - window.base) {
        throw emu::InputError(fmt::format("the ports from {:#x} on go beyond 0xffff", window.base));
    }
    for (const emu::Ports::Window& other : ports_.windows()) {
        if (other.count != 0 && other.base < window.base + window.count &&
            window.base < other.base + other.count) {
            throw emu::InputError(
                fmt::format("the port {:#x} is taken by another device", std::max(window.base, other.base)));
        }
    }
    ports_.add(window);
}

// Since the AT, the slot's pin for IRQ 2 leads to IRQ 9.
emu::IrqLine IsaSlots::claimIrq(unsigned number) {
    if (number >= kIrqCount) {
        throw emu::InputError(fmt::format("there is no IRQ {} on the ISA bus", number));
    }
    return irq_(number == kCascadeIrq ? kRedirectedIrq : number);
}

IsaBus::DmaChannel IsaSlots::claimDma(unsigned number) {
    if (number >= kChannelCount || number == kCascadeChannel) {
        throw emu::InputError(
            fmt::format("a card cannot have DMA channel {}; there are 0 to 3 and 5 to 7", number));
    }
    return {*dma_.at(number / kCascadeChannel), number % kCascadeChannel};
}

}  // namespace glassbox::devices::pc
