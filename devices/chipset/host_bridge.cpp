#include "devices/chipset/host_bridge.h"

namespace glassbox::devices {

namespace {
constexpr unsigned kPamCount = 7;
constexpr u64 kShadowBase = 0xc'0000, kSegmentBytes = 0x4000, kBiosBytes = 0x1'0000;
constexpr unsigned kExtendedTopSize = 0x50, kExpressBar = 0x60;
constexpr unsigned kStolenBase = 0xa4, kGraphicsTableBase = 0xa8, kTopSegmentBase = 0xac, kTopOfLowRam = 0xb0;
}  // namespace

HostBridge::HostBridge(emu::Bus& bus, const Identity& identity, const Layout& layout)
    : PciFunction(bus, identity), layout_(layout) {
    for (unsigned index = 0; index < kPamCount; ++index) {
        define(layout.pam0 + index, 1, 0, index == 0 ? 0x30 : 0x33);
    }
    for (emu::Bus::WindowId& shadow : shadows_) {
        shadow = bus.addWindow(emu::Bus::Layer::Over);
    }
}

void HostBridge::addSmram(u64 smmSpace, u64 lowRamBytes) {
    smram_.emplace(bus(), smmSpace, lowRamBytes);
    define(layout_.smram, 1, 0x02, 0x78);
    if (layout_.hasExtendedSmram) {
        define(layout_.smram + 1, 1, 0x38, 0x87);
        define(kExtendedTopSize, 2, Smram::kExtendedMebibytes, 0);
        // Firmware notes the layout of RAM in these, and reads it back. They move nothing.
        for (const unsigned base : {kStolenBase, kGraphicsTableBase, kTopSegmentBase}) {
            define(base, 4, 0, 0xfff0'0000);
        }
        define(kTopOfLowRam, 2, 0x10, 0xfff0);
    }
}

// The lock closes SMRAM, and keeps both of its registers as they are until a reset.
void HostBridge::write(u64 offset, unsigned bytes, u64 value) {
    const bool isLocked = (config(layout_.smram, 1) & Smram::kLocked) != 0;
    for (unsigned index = 0; index < bytes; ++index) {
        const u64 place = offset + index - layout_.smram;
        if (isLocked && place < 2) {
            value = (value & ~(u64{UINT8_MAX} << 8 * index)) | u64{config(offset + index, 1)} << 8 * index;
        } else if (place == 0 && (value >> 8 * index & Smram::kLocked) != 0) {
            value &= ~(u64{Smram::kOpen} << 8 * index);
        }
    }
    PciFunction::write(offset, bytes, value);
}

void HostBridge::applyConfig() {
    if (smram_) {
        smram_->apply(config(layout_.smram, 1), config(layout_.smram + 1, 1));
    }
    for (unsigned index = 0; index < shadows_.size(); ++index) {
        const bool isBios = index + 1 == shadows_.size();
        const u32 attributes =
            isBios ? config(layout_.pam0, 1) >> 4 : config(layout_.pam0 + 1 + index / 2, 1) >> index % 2 * 4;
        const u64 base = kShadowBase + index * kSegmentBytes;
        bus().place(shadows_[index], {.base = base,
                                      .bytes = isBios ? kBiosBytes : kSegmentBytes,
                                      .offset = base,
                                      .takesReads = bitSet(attributes, 0),
                                      .takesWrites = bitSet(attributes, 1)});
    }
}

Mch::Mch(emu::Bus& bus, emu::BusTarget& configSpace, OnMove onMove)
    : HostBridge(bus, {0x8086, 0x29c0, 0x06'00'00}, {0x90, 0x9d, true}),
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
