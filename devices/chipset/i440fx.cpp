#include "devices/chipset/i440fx.h"

namespace glassbox::devices {

namespace {
constexpr unsigned kPam0 = 0x59, kPam1 = 0x5a, kPam6 = 0x5f;
constexpr u64 kShadowBase = 0xc'0000, kSegmentBytes = 0x4000, kBiosBytes = 0x1'0000;
}  // namespace

I440fx::I440fx(emu::Bus& bus) : PciFunction(bus, {0x8086, 0x1237, 0x06'00'00, 2}) {
    define(kPam0, 1, 0, 0x30);
    for (unsigned offset = kPam1; offset <= kPam6; ++offset) {
        define(offset, 1, 0, 0x33);
    }
    for (emu::Bus::WindowId& shadow : shadows_) {
        shadow = bus.addWindow(emu::Bus::Layer::Over);
    }
}

void I440fx::applyConfig() {
    for (unsigned index = 0; index < shadows_.size(); ++index) {
        const bool isBios = index + 1 == shadows_.size();
        const u32 attributes = isBios ? config(kPam0, 1) >> 4 : config(kPam1 + index / 2, 1) >> index % 2 * 4;
        const u64 base = kShadowBase + index * kSegmentBytes;
        bus().place(shadows_[index], {.base = base,
                                      .bytes = isBios ? kBiosBytes : kSegmentBytes,
                                      .offset = base,
                                      .takesReads = bitSet(attributes, 0),
                                      .takesWrites = bitSet(attributes, 1)});
    }
}

}  // namespace glassbox::devices
