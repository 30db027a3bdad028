#pragma once

#include "devices/e1000/controller.h"
#include "devices/pci/pci_function.h"

namespace glassbox::devices::e1000 {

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
        : PciFunction(bus, {kVendorId, kDeviceId, kEthernetClass, 3}), controller_(controller) {
        addMemoryBar(0, Controller::kBytes, controller);
        addPortBar(1, 64, ports);
        addInterruptPin();
        controller.connect(emu::IrqLine{[this](bool level) { setInterrupt(level); }});
    }

private:
    static constexpr u32 kEthernetClass = 0x02'0000;

    void applyConfig() override { controller_.allowDma(isBusMaster()); }

    Controller& controller_;
};

}  // namespace glassbox::devices::e1000
