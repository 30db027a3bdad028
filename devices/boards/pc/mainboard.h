#pragma once

#include "devices/boards/pc/interrupts.h"
#include "devices/boards/pc/isa_slots.h"
#include "devices/boards/pc/pc.h"
#include "devices/boards/sockets.h"
#include "devices/chipset/acpi_registers.h"
#include "devices/chipset/host_bridge.h"
#include "devices/paravirtual/fw_cfg.h"
#include "devices/pci/pci_host.h"

namespace glassbox::devices::pc {

class AcpiPublisher;

// The CPUs, their interrupt controllers and the chipset: what every other device is attached to. It lasts
// only while the machine is built.
class Mainboard final : public Sockets {
public:
    Mainboard(emu::Machine& owner, const BoardConfig& config, const Chipset& model);

    void ports(const emu::Ports::Window& window) const { machine.bus().ports().add(window); }
    // ISA's lines, and then the I/O APIC's other pins.
    emu::IrqLine irq(unsigned number) const;

    PciAddress plug(PciFunction& function, std::optional<PciAddress> address) override;
    bool takesMessages() const override { return takesMessages_; }
    MmioSlot takeMmioSlot(std::optional<unsigned> index) override;
    bool hasIsa() const override { return true; }
    IsaSlots& isa() override { return isa_; }
    emu::IrqLine nmiLine() override;

    emu::Machine& machine;
    const Chipset& chipset;
    const Cpus cpus;
    PciHost& pci;
    FwCfg& fwCfg;

private:
    void addI440fx(const BoardConfig& config, const std::shared_ptr<AcpiPublisher>& tables);
    void addQ35(const BoardConfig& config, const std::shared_ptr<AcpiPublisher>& tables);
    void plugHostBridge(const BoardConfig& config, HostBridge& bridge);
    AcpiRegisters& addAcpiRegisters(const BoardConfig& config, emu::IrqLine sci);

    ApicBus& apics_;
    const bool takesMessages_;
    IsaBridge::Outputs lines_;
    IsaBridge* bridge_ = nullptr;
    IsaSlots isa_{machine.bus().ports(), [this](unsigned number) { return irq(number); }};
};

}  // namespace glassbox::devices::pc
