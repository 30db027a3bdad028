#include "devices/models/workshop.h"
#include "devices/ne2000/card_ports.h"

namespace glassbox::devices {

namespace {

using ne2000::CardPorts, ne2000::Dp8390;
using Type = DeviceProperty::Type;

class PciCard final : public PciFunction {
public:
    PciCard(emu::Bus& bus, Dp8390& controller, CardPorts& ports)
        : PciFunction(bus, {0x10ec, 0x8029, ethernet::kPciClass}) {
        addPortBar(0, CardPorts::kCount, ports);
        addInterruptPin();
        controller.connect(interruptLine());
    }
};

Dp8390& makeController(Workshop& shop, bool isRealtek) {
    const Workshop::Supplies& supplies = shop.supplies();
    return shop.make<Dp8390>("", ethernet::Cable{supplies.inputs, shop.link(), supplies.endSlice},
                             shop.config().get<emu::MacAddress>("mac"), isRealtek);
}

void makePciCard(Workshop& shop) {
    Dp8390& controller = makeController(shop, true);
    auto& ports = shop.make<CardPorts>("-ports", controller);
    shop.plug(shop.make<PciCard>("-pci", shop.supplies().bus, controller, ports));
}

void makeIsaCard(Workshop& shop) {
    Dp8390& controller = makeController(shop, false);
    auto& ports = shop.make<CardPorts>("-ports", controller);
    shop.isa().claimPorts({shop.config().get<u32>("iobase"), CardPorts::kCount, &ports, 2});
    controller.connect(shop.isa().claimIrq(shop.config().get<u32>("irq")));
}

constexpr std::array kIsaProperties{
    kCardProperties[0],
    kCardProperties[1],
    DeviceProperty{.name = "iobase", .type = Type::Number, .meaning = "its first port", .usual = 0x300},
    DeviceProperty{.name = "irq", .type = Type::Number, .meaning = "its IRQ", .usual = 9},
};

}  // namespace

constinit const DeviceModel kNe2000Pci{
    .name = "ne2k_pci",
    .description = "Realtek's RTL8029AS, an NE2000 network card on PCI",
    .properties = kCardProperties,
    .make = makePciCard,
    .romName = "efi-ne2k_pci.rom",
};
constinit const DeviceModel kNe2000Isa{
    .name = "ne2k_isa",
    .description = "Novell's NE2000 network card",
    .socket = DeviceModel::Socket::Isa,
    .properties = kIsaProperties,
    .make = makeIsaCard,
    .family = "pc",
};

}  // namespace glassbox::devices
