// The card that holds the controller.

#include "devices/models/workshop.h"
#include "devices/rtl8139/controller.h"

namespace glassbox::devices {

namespace {

using rtl8139::Controller;

class PciCard final : public PciFunction {
public:
    PciCard(emu::Bus& bus, Controller& controller)
        : PciFunction(bus, {rtl8139::kVendorId, rtl8139::kDeviceId, ethernet::kPciClass, kRevisionOfCPlus}) {
        define(kCacheLineSize, 1, 0, 0xff);
        addPortBar(0, Controller::kBytes, controller);
        addMemoryBar(1, Controller::kBytes, controller);
        addInterruptPin();
        addDmaPort(controller.dma());
        controller.connect(interruptLine());
    }

private:
    static constexpr u8 kRevisionOfCPlus = 0x20;
    static constexpr unsigned kCacheLineSize = 0x0c;
};

void make(Workshop& shop) {
    const Workshop::Supplies& s = shop.supplies();
    auto& controller =
        shop.make<Controller>("", s.bus, s.clock, ethernet::Cable{s.inputs, shop.link(), s.endSlice},
                              shop.config().get<emu::MacAddress>("mac"));
    shop.plug(shop.make<PciCard>("-pci", s.bus, controller));
}

}  // namespace

constinit const DeviceModel kRtl8139{
    .name = "rtl8139",
    .description = "Realtek's RTL8139C+ network card",
    .properties = kCardProperties,
    .make = make,
    .stateName = "rtl8139-{}",
    .romName = "efi-rtl8139.rom",
};

}  // namespace glassbox::devices
