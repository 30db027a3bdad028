#include "devices/boards/pc/pc.h"

#include "devices/boards/pc/boot_media.h"
#include "devices/boards/pc/firmware.h"
#include "devices/boards/pc/interrupts.h"
#include "devices/boards/pc/kernel_loader.h"
#include "devices/boards/pci_test_device.h"
#include "devices/chipset/i440fx.h"
#include "devices/chipset/piix_power.h"
#include "devices/chipset/system_control.h"
#include "devices/ide/ata_disk.h"
#include "devices/ide/atapi_cdrom.h"
#include "devices/ide/piix_ide.h"
#include "devices/paravirtual/debug_ports.h"
#include "devices/pci/pci_host.h"
#include "devices/ps2/i8042.h"
#include "devices/serial/uart_16550.h"
#include "devices/timers/cmos_rtc.h"
#include "devices/timers/hpet.h"
#include "devices/timers/pit.h"
#include "devices/vga/aperture.h"
#include "devices/vga/vga.h"

namespace glassbox::devices::pc {

namespace {

using Ending = emu::Machine::Ending;

// The machine's RAM holds the guest's, then video memory, the VGA's ROM and the BIOS.
struct RamLayout {
    u64 video, videoRom, bios, end;

    RamLayout(u64 guestBytes, u64 biosBytes)
        : video(guestBytes),
          videoRom(video + vga::kMemoryBytes),
          bios(videoRom + vga::PciCard::kRomBytes),
          end(bios + biosBytes) {}
};

class Builder {
public:
    Builder(emu::Machine& machine, const BoardConfig& config, const RamLayout& layout)
        : machine_(machine),
          bus_(machine.bus()),
          config_(config),
          layout_(layout),
          cpu_(machine.makeCpu<x86::X86Cpu>(x86::parseModel(config.cpu), machine.clock(), bus_)),
          interrupts_(addInterruptControllers(machine, cpu_)),
          pci_(machine.makeDevice<PciHost>("pci")) {}

    x86::X86Cpu& cpu() const { return cpu_; }

    void mapMemory(const Bytes& bios) {
        const u64 low = lowRamBytes(config_.ramBytes);
        bus_.enableOpenBus();
        bus_.mapRam(0, vga::Aperture::kBase);
        bus_.mapRam(kHighMemory, low - kHighMemory, kHighMemory);
        bus_.mapRam(k4GiB, config_.ramBytes - low, low);
        fill(layout_.bios, bios);
        const auto showBiosBelow = [&](u64 top, u64 bytes) {
            bus_.place(
                bus_.addWindow(emu::Bus::Layer::Main),
                {.base = top - bytes, .bytes = bytes, .offset = layout_.end - bytes, .takesWrites = false});
        };
        showBiosBelow(k4GiB, bios.size());
        showBiosBelow(kHighMemory, std::min<u64>(bios.size(), 128 << 10));
        pci_.plug(0, 0, machine_.makeDevice<I440fx>("i440fx", bus_));
        pci_.plug(kPiixSlot, 0, interrupts_.bridge);
    }

    void addSystemControl() {
        const auto reset = [&machine = machine_] { machine.end(Ending::Reset); };
        auto& control = machine_.makeDevice<SystemControl>("control", cpu_.a20Input(), reset);
        ports({0x80, 1, &control, 1, SystemControl::kPostCodeOffset});
        ports({0x92, 1, &control, 1, SystemControl::kPort92Offset});
        ports({0xcf9, 1, &control, 1, SystemControl::kResetControlOffset});
        ports({kPciPort, PciHost::kPortCount, &pci_, 4});
        auto& keyboard = machine_.makeDevice<I8042>(
            "i8042", machine_.inputs(),
            I8042::Wiring{irq(kKeyboardIrq), irq(kMouseIrq), control.a20Input(), reset});
        ports({kKeyboardPort, 1, &keyboard});
        ports({kKeyboardPort + I8042::kCommandOffset, 1, &keyboard, 1, I8042::kCommandOffset});
    }

    CmosRtc& addTimers() {
        Hpet::Wiring wiring{irq(0), irq(kRtcIrq)};
        for (unsigned route = 0; route < Hpet::kRouteCount; ++route) {
            wiring.routes[route] = interrupts_.ioApic.line(Hpet::kFirstRoute + route);
        }
        auto& hpet = machine_.makeDevice<Hpet>("hpet", machine_.clock(), wiring);
        bus_.mapDevice(kHpetBase, Hpet::kBytes, hpet);
        auto& pit = machine_.makeDevice<Pit>("pit", machine_.clock(), hpet.pitInput());
        ports({0x40, 4, &pit});
        ports({0x61, 1, &pit, 1, Pit::kPort61Offset});
        auto& rtc = machine_.makeDevice<CmosRtc>("rtc", machine_.clock(), machine_.inputs(), hpet.rtcInput());
        ports({kRtcPort, 2, &rtc});
        return rtc;
    }

    Uart16550& addConsoles(emu::CharSink& serial) {
        ports({0x402, 1, &machine_.makeDevice<FirmwareLog>("firmware-log")});
        if (config_.debugConsole != nullptr) {
            ports({config_.debugConsolePort, 1,
                   &machine_.makeDevice<DebugConsole>("debugcon", *config_.debugConsole)});
        }
        if (const std::optional<PortRange> range = config_.debugExit) {
            const auto exit = [&machine = machine_](u8 status) { machine.exit(status); };
            ports({range->first, range->count, &machine_.makeDevice<DebugExit>("debug-exit", exit), 4});
        }
        auto& uart = machine_.makeDevice<Uart16550>("uart", machine_.clock(), machine_.inputs(), serial,
                                                    irq(kSerialIrq));
        ports({kSerialPort, Uart16550::kPortCount, &uart});
        return uart;
    }

    FwCfg& addFwCfg() {
        auto& fwCfg = machine_.makeDevice<FwCfg>("fw_cfg", bus_);
        ports({kFwCfgPort, FwCfg::kPortCount, &fwCfg, 4});
        return fwCfg;
    }

    void addVga(const Bytes& rom) {
        using vga::Aperture, vga::Vga;
        fill(layout_.videoRom, rom);
        auto& card = machine_.makeDevice<Vga>("vga", machine_.clock(), bus_.ram(), layout_.video);
        ports({Vga::kFirstPort, Vga::kPortCount, &card});
        ports({Vga::kVbePort, 1, &card, 2, Vga::kVbeOffset});
        ports({Vga::kVbePort + 1, 1, &card, 2, Vga::kVbeOffset + 2});
        bus_.mapDevice(Aperture::kBase, Aperture::kBytes,
                       machine_.makeDevice<Aperture>("vga-memory", card.state(), bus_.ram(), layout_.video));
        pci_.plug(kVgaSlot, 0,
                  machine_.makeDevice<vga::PciCard>("vga-pci", bus_, layout_.video, layout_.videoRom));
        machine_.setDisplay(card);
    }

    void addIde(const BootMedia& media) {
        std::array channels{&addIdeChannel("ide0", 0x1f0, 14), &addIdeChannel("ide1", 0x170, 15)};
        for (const Medium& medium : media) {
            IdeChannel& channel = *channels.at(medium.index / 2);
            if (medium.isCdrom) {
                channel.attach(medium.index % 2,
                               std::make_unique<AtapiCdrom>(machine_.clock(), medium.contents));
            } else {
                channel.attach(medium.index % 2,
                               std::make_unique<AtaDisk>(machine_.clock(), medium.contents));
            }
        }
        pci_.plug(kPiixSlot, 1, machine_.makeDevice<PiixIde>("ide", bus_, *channels[0], *channels[1]));
    }

    void addPowerManagement() {
        auto& block = machine_.makeDevice<AcpiRegisters>(
            "acpi", machine_.clock(), irq(kSciIrq), [&machine = machine_] { machine.end(Ending::PowerOff); });
        ports({kApmPort, 2, &block, 1, AcpiRegisters::kApmOffset});
        pci_.plug(kPiixSlot, 3, machine_.makeDevice<PiixPower>("power", bus_, block));
    }

    void addTestDevices() {
        if (config_.hasPcTestDevice) {
            std::array<emu::IrqLine, PcTestPorts::kLineCount> lines;
            for (unsigned line = 0; line < lines.size(); ++line) {
                lines[line] = line < PiixIsa::kIrqCount ? irq(line) : interrupts_.ioApic.line(line);
            }
            auto& device = machine_.makeDevice<PcTestPorts>("pc-testdev", lines);
            ports({PcTestPorts::kFirstPort, PcTestPorts::kPortCount, &device, 4});
            ports(
                {PcTestPorts::kFirstLinePort, PcTestPorts::kLineCount, &device, 1, PcTestPorts::kLineOffset});
            bus_.mapDevice(PcTestMemory::kBase, PcTestMemory::kBytes,
                           machine_.makeDevice<PcTestMemory>("pc-testdev-memory"));
        }
        if (config_.hasPciTestDevice) {
            pci_.plug(config_.hasVga ? kVgaSlot + 1 : kVgaSlot, 0, makePciTestDevice(machine_));
        }
    }

private:
    void ports(const emu::Ports::Window& window) { bus_.ports().add(window); }
    emu::IrqLine irq(unsigned number) const { return interrupts_.bridge.isaLine(number); }
    void fill(u64 ramOffset, const Bytes& contents) {
        std::ranges::copy(contents, bus_.ram().modify(ramOffset, contents.size()).begin());
    }

    IdeChannel& addIdeChannel(const std::string& name, u32 base, unsigned line) {
        auto& channel = machine_.makeDevice<IdeChannel>(name, machine_.clock(), bus_, irq(line));
        ports({base, 1, &channel, 4});
        ports({base, IdeChannel::kControlOffset, &channel});
        ports({base + 0x206, 1, &channel, 1, IdeChannel::kControlOffset});
        return channel;
    }

    emu::Machine& machine_;
    emu::Bus& bus_;
    const BoardConfig& config_;
    RamLayout layout_;
    x86::X86Cpu& cpu_;
    InterruptControllers interrupts_;
    PciHost& pci_;
};

}  // namespace

std::unique_ptr<emu::Machine> build(const BoardConfig& config, emu::CharSink& serial) {
    if (config.ramBytes < kMinRamBytes) {
        throw emu::InputError(fmt::format("-m: the pc machine needs at least {}M", kMinRamBytes >> 20));
    }
    const BootMedia media = openMedia(config);
    const Bytes bios = readBios(config);
    const RamLayout layout(config.ramBytes, bios.size());
    auto owner = std::make_unique<emu::Machine>(layout.end, config.engine);
    emu::Machine& machine = *owner;

    Builder board(machine, config, layout);
    board.mapMemory(bios);
    board.addSystemControl();
    describeInCmos(board.addTimers().ram(), config, media);
    Uart16550& uart = board.addConsoles(serial);
    FwCfg& fwCfg = board.addFwCfg();
    describeInFwCfg(fwCfg, config);
    if (config.hasVga) {
        board.addVga(readVgaBios(config));
    }
    board.addIde(media);
    board.addPowerManagement();
    board.addTestDevices();
    if (!config.kernel.empty()) {
        // What is typed ahead is meant for the kernel, so the BIOS must not take it for keystrokes.
        machine.makeDevice<KernelLoader>(
            "loader", config, machine, fwCfg,
            emu::IrqLine{[&uart](bool isLoading) { uart.holdInput(isLoading); }});
    }

    x86::X86Cpu& cpu = board.cpu();
    cpu.onTripleFault([&machine] { machine.crash("a triple fault"); });
    machine.onBoot([&machine, &cpu] {
        cpu.seedRandomNumbers(machine.inputs().takeNumber(emu::Channel::Entropy));
        cpu.reset();
    });
    return owner;
}

}  // namespace glassbox::devices::pc
