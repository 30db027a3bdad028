#include "devices/chipset/piix_power.h"

namespace glassbox::devices {

namespace {

constexpr unsigned kBase = 0x40, kDeviceActivityB = 0x58, kMiscellaneous = 0x80, kSmbusBase = 0x90;
// APMC_EN. With no SMM it is always set, which SeaBIOS takes to mean that SMM is set up already.
constexpr u32 kApmRaisesSmi = 1 << 25;

}  // namespace

PiixPower::PiixPower(emu::Bus& bus, AcpiRegisters& block, OnAcpiMove onMove)
    : PciFunction(bus, {0x8086, 0x7113, 0x06'80'00, 3}),
      block_(block),
      window_(bus.ports().add({})),
      onMove_(std::move(onMove)) {
    define(kBase, 4, 1, 0xffc0);
    define(kDeviceActivityB, 4, kApmRaisesSmi, ~kApmRaisesSmi);
    define(kMiscellaneous, 1, 0, 1);
    define(kSmbusBase, 4, 1, 0xfff0);
}

// The chip would want SMI_EN of GLBCTL too, which SeaBIOS does not set.
void PiixPower::connectSmi(std::function<void()> raise) {
    define(kDeviceActivityB, 4, 0, ~0U);
    block_.onApmCommand([this, raise = std::move(raise)] {
        if ((config(kDeviceActivityB, 4) & kApmRaisesSmi) != 0) {
            raise();
        }
    });
}

void PiixPower::applyConfig() {
    const u32 count = config(kMiscellaneous, 1) != 0 ? AcpiRegisters::kPortCount : 0;
    const u16 port = config(kBase, 4) & ~1U;
    bus().ports().place(window_, {port, count, &block_, 4});
    onMove_(count != 0 ? port : 0);
}

}  // namespace glassbox::devices
