// The card that holds the controller.

#include "devices/e1000/controller.h"
#include "devices/models/workshop.h"

namespace glassbox::devices {

namespace {

using e1000::Controller;

// 13.2.2: the registers once more, through an address port and a data port.
class PortWindow final : public emu::Device {
public:
    explicit PortWindow(Controller& controller) : controller_(controller) {}

    std::span<const emu::Register> registers() const override {
        static const std::array kRegisters{
            emu::readWrite(0, "IOADDR", &PortWindow::address_).mask(0xf'ffff),
            emu::readWrite(4, "IODATA", &PortWindow::data, &PortWindow::setData)
                .afterRead(&PortWindow::noteRead),
        };
        return kRegisters;
    }
    void reset() override { address_ = 0; }
    void visitState(emu::StateVisitor& v) override { v("address", address_); }

private:
    u32 data() const { return controller_.peek(address_, 4); }
    void setData(u32 value) { controller_.write(address_, 4, value); }
    void noteRead() { controller_.read(address_, 4); }

    Controller& controller_;
    u32 address_ = 0;
};

class PciCard final : public PciFunction {
public:
    PciCard(emu::Bus& bus, Controller& controller, PortWindow& ports)
        : PciFunction(bus, {e1000::kVendorId, e1000::kDeviceId, kEthernetClass, 3}) {
        addMemoryBar(0, Controller::kBytes, controller);
        addPortBar(1, 64, ports);
        addInterruptPin();
        addDmaPort(controller.dma());
        controller.connect(interruptLine());
    }

private:
    static constexpr u32 kEthernetClass = 0x02'0000;
};

void make(Workshop& shop) {
    const Workshop::Supplies& s = shop.supplies();
    auto& controller =
        shop.make<Controller>("", s.bus, s.clock, s.inputs, shop.link(),
                              shop.config().get<emu::MacAddress>("mac"), s.endSlice, s.revision);
    auto& ports = shop.make<PortWindow>("-ports", controller);
    shop.plug(shop.make<PciCard>("-pci", s.bus, controller, ports));
}

}  // namespace

constinit const DeviceModel kE1000{
    .name = "e1000",
    .description = "Intel's 82540EM network card",
    .properties = kCardProperties,
    .make = make,
    .stateName = "e1000-{}",
};

}  // namespace glassbox::devices
