// The cards that hold the controllers.

#include "devices/e1000/express.h"
#include "devices/ethernet/frame.h"
#include "devices/models/workshop.h"

namespace glassbox::devices {

namespace {

using e1000::Controller, e1000::ExpressController;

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
        : PciFunction(bus, {e1000::kVendorId, e1000::kDeviceId, ethernet::kPciClass, 3}) {
        addMemoryBar(0, Controller::kBytes, controller);
        addPortBar(1, 64, ports);
        addInterruptPin();
        addDmaPort(controller.dma());
        controller.connect(interruptLine());
    }
};

// The 82574L's BAR for a flash chip, of which this card has none.
class NoFlash final : public emu::Device {
public:
    u64 peek(u64 /*offset*/, unsigned bytes) override { return lowMask(8 * bytes); }
    u64 read(u64 offset, unsigned bytes) override { return peek(offset, bytes); }
};

class ExpressCard final : public PciFunction {
public:
    ExpressCard(emu::Bus& bus, ExpressController& controller, NoFlash& flash, PortWindow& ports,
                MsixTable& table)
        : PciFunction(bus, {e1000::kVendorId, ExpressController::kDeviceId, ethernet::kPciClass}) {
        addMemoryBar(0, Controller::kBytes, controller);
        addMemoryBar(1, Controller::kBytes, flash);
        addPortBar(2, 32, ports);
        addInterruptPin();
        addDmaPort(controller.dma());
        addPowerManagement();
        addMsi();
        addExpress();
        addMsix(3, table);
        controller.connect(interruptOrMessageLine());
        controller.connectMessages(
            {[this] { return usesMsix(); }, [this](unsigned vector) { sendMessage(vector); }});
    }

private:
    // PCI Power Management 1.1, 3.2. The state is kept, and changes nothing.
    void addPowerManagement() {
        const unsigned place = addCapability(0x01, 8);
        define(place + 2, 2, 0x0022, 0);
        define(place + 4, 2, 0, 0x0003);
    }
    // PCI Express 1.1, 7.8: an endpoint within the root complex, and so without a link.
    void addExpress() {
        const unsigned place = addCapability(0x10, 0x14);
        define(place + 2, 2, 0x0091, 0);
        define(place + 4, 4, 0x8000, 0);
        define(place + 8, 2, 0x2810, 0x78ff);
    }
};

template <typename Chip>
Chip& makeController(Workshop& shop) {
    const Workshop::Supplies& s = shop.supplies();
    return shop.make<Chip>("", s.bus, s.clock, s.inputs, shop.link(),
                           shop.config().get<emu::MacAddress>("mac"), s.endSlice, s.revision);
}

void make(Workshop& shop) {
    auto& controller = makeController<Controller>(shop);
    auto& ports = shop.make<PortWindow>("-ports", controller);
    shop.plug(shop.make<PciCard>("-pci", shop.supplies().bus, controller, ports));
}

void makeExpress(Workshop& shop) {
    auto& controller = makeController<ExpressController>(shop);
    auto& flash = shop.make<NoFlash>("-flash");
    auto& ports = shop.make<PortWindow>("-ports", controller);
    auto& table = shop.make<MsixTable>("-msix", ExpressController::kVectorCount);
    shop.plug(shop.make<ExpressCard>("-pci", shop.supplies().bus, controller, flash, ports, table));
}

}  // namespace

constinit const DeviceModel kE1000{
    .name = "e1000",
    .description = "Intel's 82540EM network card",
    .properties = kCardProperties,
    .make = make,
    .stateName = "e1000-{}",
    .romName = "efi-e1000.rom",
};
constinit const DeviceModel kE1000e{
    .name = "e1000e",
    .description = "Intel's 82574L network card",
    .properties = kCardProperties,
    .make = makeExpress,
    .romName = "efi-e1000e.rom",
};

}  // namespace glassbox::devices
