#include "devices/boards/pc/mainboard.h"

#include "devices/boards/generic_loader.h"
#include "devices/boards/pc/acpi_tables.h"
#include "devices/button.h"
#include "devices/chipset/ich9_lpc.h"
#include "devices/chipset/piix_power.h"
#include "emu/io/front_panel.h"

namespace glassbox::devices::pc {

namespace {

// Unless CPUs say that their TSCs keep one rate, as ours do, a guest cannot know that they agree. The user's
// own choice of features comes later, and so wins.
std::string describeCpu(const BoardConfig& config) {
    std::string text = config.cpu;
    if (config.revision >= 3 && config.cpuCount > 1) {
        text.insert(std::min(text.find(','), text.size()), ",+invtsc");
    }
    return text;
}

Cpus addCpus(emu::Machine& machine, const BoardConfig& config) {
    x86::Model model = x86::parseModel(describeCpu(config));
    if (config.revision < 3) {
        model = model.asInRevision2();
    }
    model.topology = config.topology;
    Cpus cpus;
    while (cpus.size() < config.cpuCount) {
        cpus.push_back(&machine.makeCpu<x86::X86Cpu>(model, machine.clock(), machine.bus()));
        cpus.back()->drawRandomNumbersFrom(machine.random());
        cpus.back()->onTripleFault([&machine] { machine.crash("a triple fault"); });
    }
    // A board's own BIOS runs FNINIT, which SeaBIOS leaves to the machine. Without it, the first use of the
    // x87 meets a full stack and an unmasked exception.
    const bool initialisesX87 = config.bios.empty() && config.revision >= 3;
    machine.onBoot([&machine, cpus, config, initialisesX87] {
        const u64 entropy = machine.inputs().takeNumber(emu::channel::kEntropy);
        for (x86::X86Cpu* cpu : cpus) {
            cpu->seedRandomNumbers(entropy + cpu->index());
            cpu->reset();
            if (initialisesX87) {
                cpu->state().simd.initialise();
            }
            if (cpu->index() != 0) {
                cpu->awaitStartUp();
            }
        }
        for (const UserLoads::Start& start : runLoaders(config, machine.bus()).starts) {
            x86::X86Cpu& cpu = *cpus[start.cpu];
            cpu.setPc(cpu.linearCodeAddress(start.address));
        }
    });
    return cpus;
}

// A real chipset signals every CPU. Firmware for QEMU's boards expects only the one that asked to get the
// SMI.
std::function<void()> smiForRunningCpu(emu::Machine& machine, const Cpus& cpus) {
    return [&machine, cpus] { cpus[machine.cpu().index()]->signalSmi(); };
}

}  // namespace

Mainboard::Mainboard(emu::Machine& owner, const BoardConfig& config, const Chipset& model)
    : machine(owner),
      chipset(model),
      cpus(addCpus(owner, config)),
      pci(owner.makeDevice<PciHost>("pci")),
      fwCfg(owner.makeDevice<FwCfg>("fw_cfg", owner.bus())),
      apics_(owner.makeDevice<ApicBus>(
          "apic-bus", [&owner] { return owner.cpu().index(); }, config.revision)),
      takesMessages_(config.revision >= 3),
      lines_(addInterruptControllers(owner, cpus, apics_)) {
    if (config.revision >= 3) {
        onPress(machine.inputs(), emu::channel::kNmiButton, [line = nmiLine()] {
            line.set(true);
            line.set(false);
        });
    }
    if (!chipset.hasPci) {
        return;
    }
    const auto tables = config.hasAcpi ? std::make_shared<AcpiPublisher>(fwCfg, config, chipset) : nullptr;
    if (chipset.isExpress) {
        addQ35(config, tables);
    } else {
        addI440fx(config, tables);
    }
}

void Mainboard::addI440fx(const BoardConfig& config, const std::shared_ptr<AcpiPublisher>& tables) {
    emu::Bus& bus = machine.bus();
    bridge_ = &machine.makeDevice<PiixIsa>("piix3", bus, lines_);
    plugHostBridge(config, machine.makeDevice<I440fx>("i440fx", bus));
    pci.plug(PiixIsa::kSlot, 0, *bridge_);
    if (!tables) {
        return;
    }
    AcpiRegisters& block = addAcpiRegisters(config, irq(kSciIrq));
    auto& power =
        machine.makeDevice<PiixPower>("power", bus, block, [tables](u16 port) { tables->movePorts(port); });
    if (config.hasSmm()) {
        power.connectSmi(smiForRunningCpu(machine, cpus));
    }
    pci.plug(PiixIsa::kSlot, 3, power);
}

void Mainboard::addQ35(const BoardConfig& config, const std::shared_ptr<AcpiPublisher>& tables) {
    emu::Bus& bus = machine.bus();
    auto& own = machine.makeDevice<Ich9Registers>("ich9");
    auto& lpc = machine.makeDevice<Ich9Lpc>("lpc", bus, lines_, own, [tables](u16 port) {
        if (tables) {
            tables->movePorts(port);
        }
    });
    lpc.connect(addAcpiRegisters(config, lpc.sciLine()));
    if (config.hasSmm()) {
        lpc.connectSmi(smiForRunningCpu(machine, cpus));
    }
    bridge_ = &lpc;
    pci.plug(Ich9Lpc::kSlot, 0, lpc);
    const auto onMove = [tables](u64 base, u64 bytes) {
        if (tables) {
            tables->moveConfigSpace(base, bytes);
        }
    };
    plugHostBridge(config, machine.makeDevice<Mch>("mch", bus, pci.configSpace(), onMove));
}

void Mainboard::plugHostBridge(const BoardConfig& config, HostBridge& bridge) {
    if (config.hasSmm()) {
        bridge.addSmram(x86::X86Cpu::kSmmSpace, chipset.lowRamBytes(config.ramBytes));
    }
    pci.plug(0, 0, bridge);
}

AcpiRegisters& Mainboard::addAcpiRegisters(const BoardConfig& config, emu::IrqLine sci) {
    auto& block =
        machine.makeDevice<AcpiRegisters>("acpi", machine.clock(), std::move(sci),
                                          [&owner = machine] { owner.end(emu::Machine::Ending::PowerOff); });
    ports({kApmPort, 2, &block, 1, AcpiRegisters::kApmOffset});
    if (config.revision >= 3) {
        block.addPowerButton(machine.inputs());
    }
    return block;
}

emu::IrqLine Mainboard::irq(unsigned number) const {
    return number < IsaBridge::kIrqCount && bridge_ != nullptr ? bridge_->isaLine(number) : lines_.at(number);
}

emu::IrqLine Mainboard::nmiLine() {
    std::vector<emu::IrqLine> inputs;
    for (x86::X86Cpu* cpu : cpus) {
        inputs.push_back(cpu->nmiInput());
    }
    return fanOut(inputs);
}

PciAddress Mainboard::plug(PciFunction& function, std::optional<PciAddress> address) {
    if (!chipset.hasPci) {
        throw emu::InputError(fmt::format("-device: the {} machine has no PCI bus", chipset.boardName));
    }
    for (unsigned slot = 0; slot < PciConfigSpace::kSlotCount && !address; ++slot) {
        if (pci.configSpace().isEmpty(slot)) {
            address = PciAddress{slot, 0};
        }
    }
    if (!address) {
        throw emu::InputError("-device: every PCI slot is taken");
    }
    const auto [slot, number] = *address;
    if (!pci.configSpace().isFree(slot, number)) {
        throw emu::InputError(fmt::format("-device: the PCI address {:02x}.{} is not free", slot, number));
    }
    pci.plug(slot, number, function);
    if (const unsigned pin = function.interruptPin(); pin != 0) {
        function.connectInterrupt(bridge_->pciLine(slot, number, pin - 1));
    }
    function.connectMessages(std::bind_front(&ApicBus::takeMessage, &apics_));
    return *address;
}

Sockets::MmioSlot Mainboard::takeMmioSlot(std::optional<unsigned> /*index*/) {
    throw emu::InputError(
        fmt::format("-device: the {} machine has no virtio-mmio; use the -pci device", chipset.boardName));
}

}  // namespace glassbox::devices::pc
