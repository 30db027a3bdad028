#include "devices/chipset/smram.h"

#include <algorithm>
#include <array>

namespace glassbox::devices {

Smram::Smram(emu::Bus& bus, u64 smmSpace, u64 lowRamBytes)
    : bus_(bus),
      smmSpace_(smmSpace),
      lowRamBytes_(lowRamBytes),
      legacyInSmm_(bus.addWindow(emu::Bus::Layer::Over)),
      legacyOpen_(bus.addWindow(emu::Bus::Layer::Over)),
      topInSmm_(bus.addWindow(emu::Bus::Layer::Over)),
      topHidden_(bus.addWindow(emu::Bus::Layer::Over)) {
    hole_.setLabel("tseg");
}

void Smram::apply(u8 control, u8 extendedControl) {
    constexpr u64 kLegacyBase = 0xa'0000, kLegacyBytes = 0x2'0000, kHighBase = 0xfeda'0000,
                  kMebibyte = 1 << 20;
    constexpr std::array<u64, 4> kTopMebibytes{1, 2, 8, kExtendedMebibytes};
    const bool isEnabled = (control & kEnabled) != 0, isOpen = (control & kOpen) != 0;

    const u64 base = isEnabled && (extendedControl & kIsHigh) != 0 ? kHighBase : kLegacyBase;
    bus_.place(legacyInSmm_,
               {.base = smmSpace_ | base, .bytes = isEnabled ? kLegacyBytes : 0, .offset = kLegacyBase});
    bus_.place(legacyOpen_,
               {.base = base, .bytes = isEnabled && isOpen ? kLegacyBytes : 0, .offset = kLegacyBase});

    const u64 wanted = isEnabled && (extendedControl & kHasTopSegment) != 0
                           ? kTopMebibytes[bitField(extendedControl, 1, 2)]
                           : 0;
    const u64 bytes = std::min(wanted * kMebibyte, lowRamBytes_ - kMebibyte), top = lowRamBytes_ - bytes;
    bus_.place(topInSmm_, {.base = smmSpace_ | top, .bytes = bytes, .offset = top});
    bus_.place(topHidden_, {.base = top, .bytes = isOpen ? 0 : bytes, .target = &hole_});
}

}  // namespace glassbox::devices
