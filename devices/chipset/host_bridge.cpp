#include "devices/chipset/host_bridge.h"

namespace glassbox::devices {

namespace {
constexpr unsigned kPamCount = 7;
constexpr u64 kShadowBase = 0xc'0000, kSegmentBytes = 0x4000, kBiosBytes = 0x1'0000;
constexpr unsigned kExpressBar = 0x60, kMchPam0 = 0x90;
}  // namespace

HostBridge::HostBridge(emu::Bus& bus, const Identity& identity, unsigned pam0)
    : PciFunction(bus, identity), pam0_(pam0) {
    for (unsigned index = 0; index < kPamCount; ++index) {
        define(pam0 + index, 1, 0, index == 0 ? 0x30 : 0x33);
    }
    for (emu::Bus::WindowId& shadow : shadows_) {
        shadow = bus.addWindow(emu::Bus::Layer::Over);
    }
}

void HostBridge::applyConfig() {
    for (unsigned index = 0; index < shadows_.size(); ++index) {
        const bool isBios = index + 1 == shadows_.size();
        const u32 attributes =
            isBios ? config(pam0_, 1) >> 4 : config(pam0_ + 1 + index / 2, 1) >> index % 2 * 4;
        const u64 base = kShadowBase + index * kSegmentBytes;
        bus().place(shadows_[index], {.base = base,
                                      .bytes = isBios ? kBiosBytes : kSegmentBytes,
                                      .offset = base,
                                      .takesReads = bitSet(attributes, 0),
                                      .takesWrites = bitSet(attributes, 1)});
    }
}

Mch::Mch(emu::Bus& bus, emu::BusTarget& configSpace, OnMove onMove)
    : HostBridge(bus, {0x8086, 0x29c0, 0x06'00'00}, kMchPam0),
      configSpace_(configSpace),
      window_(bus.addWindow(emu::Bus::Layer::Under)),
      onMove_(std::move(onMove)) {
    define(kExpressBar, 4, 0xe000'0000, 0xfc00'0007);
    define(kExpressBar + 4, 4, 0, 0xf);
}

void Mch::applyConfig() {
    constexpr std::array<u64, 4> kLengths{256 << 20, 128 << 20, 64 << 20, 0};
    HostBridge::applyConfig();
    const u64 bar = u64{config(kExpressBar + 4, 4)} << 32 | config(kExpressBar, 4);
    const u64 bytes = bitSet(bar, 0) ? kLengths[bitField(bar, 1, 2)] : 0;
    bus().place(window_, {bar & -bytes, bytes, &configSpace_});
    onMove_(bar & -bytes, bytes);
}

}  // namespace glassbox::devices
