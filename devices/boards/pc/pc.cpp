#include "devices/boards/pc/pc.h"

#include "devices/ahci/ahci.h"
#include "devices/boards/board.h"
#include "devices/boards/firmware_items.h"
#include "devices/boards/pc/bios_shadow.h"
#include "devices/boards/pc/firmware.h"
#include "devices/boards/pc/kernel_loader.h"
#include "devices/boards/pc/serial_ports.h"
#include "devices/boards/pc/settings.h"
#include "devices/boards/pc/storage.h"
#include "devices/chipset/coprocessor_error.h"
#include "devices/chipset/ich9_lpc.h"
#include "devices/chipset/system_control.h"
#include "devices/flash/boot_block_flash.h"
#include "devices/paravirtual/debug_ports.h"
#include "devices/paravirtual/ramfb.h"
#include "devices/paravirtual/test_devices.h"
#include "devices/ps2/i8042.h"
#include "devices/sound/pc_speaker.h"
#include "devices/timers/cmos_rtc.h"
#include "devices/timers/hpet.h"
#include "devices/timers/pit.h"
#include "devices/vga/aperture.h"
#include "devices/vga/register_bar.h"

namespace glassbox::devices::pc {

namespace {

constexpr Chipset kI440fx{
    .boardName = "pc",
    .isExpress = false,
    .splitFrom = 0xe000'0000,
    .splitAt = 0xc000'0000,
    .bridgeSlot = PiixIsa::kSlot,
    .pirqCount = PiixIsa::kPirqCount,
    .pirqOf = PiixIsa::pirqOf,
    .ideDriveCount = 4,
};
constexpr Chipset kQ35{
    .boardName = "q35",
    .isExpress = true,
    .splitFrom = 0xb000'0000,
    .splitAt = 0x8000'0000,
    .bridgeSlot = Ich9Lpc::kSlot,
    .pirqCount = Ich9Lpc::kPirqCount,
    .pirqOf = Ich9Lpc::pirqOf,
    .ideDriveCount = Ahci::kPortCount,
};
constexpr Chipset kIsaOnly{
    .boardName = "isapc",
    .splitFrom = 0xe000'0000,
    .splitAt = 0xc000'0000,
    .ideDriveCount = 4,
    .hasPci = false,
};

constexpr u64 kIsaFrameBuffer = 0xe000'0000;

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
    Builder(Mainboard& board, const BoardConfig& config, const RamLayout& layout)
        : board_(board), machine_(board.machine), bus_(machine_.bus()), config_(config), layout_(layout) {}

    void mapMemory(u64 low, const Bytes& bios, std::span<const Medium> flash) {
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
        if (board_.chipset.hasPci) {
            showBiosBelow(kHighMemory, std::min<u64>(bios.size(), 128 << 10));
        } else {
            machine_.makeDevice<BiosShadow>("bios-shadow", bus_, layout_.bios, bios.size());
        }
        if (flash.empty()) {
            showBiosBelow(k4GiB, bios.size());
        }
        u64 depth = 0;
        for (const Medium& unit : flash) {
            depth += unit.contents->size();
            const u64 space = config_.hasSecureFlash ? x86::X86Cpu::kSmmSpace : 0;
            auto& chip = machine_.makeDevice<BootBlockFlash>(fmt::format("flash{}", unit.index), bus_,
                                                             space | (k4GiB - depth), layout_.end - depth,
                                                             unit.contents);
            if (config_.hasSecureFlash) {
                chip.showAt(k4GiB - depth);
            }
        }
    }

    void addSystemControl() {
        const auto reset = [&machine = machine_] { machine.end(emu::Machine::Ending::Reset); };
        std::vector<emu::IrqLine> gates;
        for (x86::X86Cpu* cpu : board_.cpus) {
            gates.push_back(cpu->a20Input());
        }
        auto& control = machine_.makeDevice<SystemControl>("control", fanOut(gates), reset);
        ports({0x80, 1, &control, 1, SystemControl::kPostCodeOffset});
        ports({0x92, 1, &control, 1, SystemControl::kPort92Offset});
        ports({0xcf9, 1, &control, 1, SystemControl::kResetControlOffset});
        if (board_.chipset.hasPci) {
            ports({kPciPort, PciHost::kPortCount, &board_.pci, 4});
        }
        ports({kFwCfgPort, FwCfg::kPortCount, &board_.fwCfg, 4});
        auto& keyboard = machine_.makeDevice<I8042>(
            "i8042", machine_.inputs(),
            I8042::Wiring{irq(kKeyboardIrq), irq(kMouseIrq), control.a20Input(), reset}, config_.revision);
        ports({kKeyboardPort, 1, &keyboard});
        ports({kKeyboardPort + I8042::kCommandOffset, 1, &keyboard, 1, I8042::kCommandOffset});
    }

    void addCoprocessorError() {
        std::vector<emu::IrqLine> ignores;
        for (x86::X86Cpu* cpu : board_.cpus) {
            ignores.push_back(cpu->ignoreX87ErrorInput());
        }
        auto& logic =
            machine_.makeDevice<CoprocessorError>("fpu-error", irq(CoprocessorError::kIrq), fanOut(ignores));
        ports({CoprocessorError::kPort, 1, &logic});
        for (x86::X86Cpu* cpu : board_.cpus) {
            cpu->connectX87Error(logic.errorInput(cpu->index()));
        }
    }

    CmosRtc& addTimers() {
        Hpet::Wiring wiring{irq(0), irq(kRtcIrq)};
        for (unsigned route = 0; route < Hpet::kRouteCount; ++route) {
            wiring.routes[route] = irq(Hpet::kFirstRoute + route);
        }
        auto& hpet = machine_.makeDevice<Hpet>("hpet", machine_.clock(), wiring);
        if (config_.hasHpet) {  // Out of the guest's reach, it only passes the lines of the other two on.
            bus_.mapDevice(kHpetBase, Hpet::kBytes, hpet);
        }
        if (config_.hasPit) {
            auto& pit = machine_.makeDevice<Pit>("pit", machine_.clock(), hpet.pitInput());
            ports({0x40, 4, &pit});
            ports({0x61, 1, &pit, 1, Pit::kPort61Offset});
            if (const DeviceConfig* speaker = config_.find(kPcSpeaker)) {
                addSpeaker(pit, *speaker);
            }
        }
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
        if (const DeviceConfig* device = config_.find(kIsaDebugExit)) {
            const auto exit = [&machine = machine_](u8 status) { machine.exit(status); };
            ports({device->get<u32>("iobase"), device->get<u32>("iosize"),
                   &machine_.makeDevice<DebugExit>("debug-exit", exit), 4});
        }
        return addSerialPorts(board_, config_, serial);
    }

    void addVga(const Bytes& rom) {
        using vga::Aperture, vga::Vga;
        fill(layout_.videoRom, rom);
        auto& card = machine_.makeDevice<Vga>("vga", machine_.clock(), bus_.ram(), layout_.video);
        card.addPorts(bus_.ports());
        bus_.mapDevice(Aperture::kBase, Aperture::kBytes,
                       machine_.makeDevice<Aperture>("vga-memory", card.state(), bus_.ram(), layout_.video));
        machine_.setDisplay(card);
        if (!board_.chipset.hasPci) {  // The BIOS then knows where the frame buffer is.
            bus_.mapRam(kIsaFrameBuffer, vga::kMemoryBytes, layout_.video);
            board_.fwCfg.addFile("vgaroms/vgabios.bin", rom);
            return;
        }
        auto* registers = config_.revision < 3
                              ? nullptr
                              : &machine_.makeDevice<vga::RegisterBar>(
                                    "vga-registers", card, vga::edidFor({}), vga::RegisterBar::Modes::All);
        auto& function = machine_.makeDevice<vga::PciCard>("vga-pci", bus_, layout_.video, vga::kMemoryBytes,
                                                           registers, true);
        function.addBios(layout_.videoRom);
        board_.plug(function, std::nullopt);
    }

    void addRamfb() {
        const std::string bios = "vgabios-ramfb.bin";
        board_.fwCfg.addFile("vgaroms/" + bios, readVgaBios(config_, bios));
        machine_.setDisplay(machine_.makeDevice<Ramfb>("ramfb", bus_, board_.fwCfg, machine_.display()));
    }

    void addSpeaker(Pit& pit, const DeviceConfig& speaker) {
        const auto& audiodev = speaker.get<std::string>(kAudiodevProperty.name);
        machine_.makeDevice<PcSpeaker>("speaker", machine_.clock(), pit,
                                       config_.openVoice ? config_.openVoice(audiodev) : nullptr);
    }

    void addTestDevice() {
        std::array<emu::IrqLine, PcTestPorts::kLineCount> lines;
        for (unsigned line = 0; line < lines.size(); ++line) {
            lines[line] = irq(line);
        }
        auto& device = machine_.makeDevice<PcTestPorts>("pc-testdev", lines);
        ports({PcTestPorts::kFirstPort, PcTestPorts::kPortCount, &device, 4});
        ports({PcTestPorts::kFirstLinePort, PcTestPorts::kLineCount, &device, 1, PcTestPorts::kLineOffset});
        bus_.mapDevice(PcTestMemory::kBase, PcTestMemory::kBytes,
                       machine_.makeDevice<PcTestMemory>("pc-testdev-memory"));
    }

private:
    void ports(const emu::Ports::Window& window) { board_.ports(window); }
    emu::IrqLine irq(unsigned number) const { return board_.irq(number); }
    void fill(u64 ramOffset, const Bytes& contents) {
        std::ranges::copy(contents, bus_.ram().modify(ramOffset, contents.size()).begin());
    }

    Mainboard& board_;
    emu::Machine& machine_;
    emu::Bus& bus_;
    const BoardConfig& config_;
    RamLayout layout_;
};

std::unique_ptr<emu::Machine> build(const Chipset& chipset, const BoardConfig& config,
                                    emu::CharSink& serial) {
    if (config.ramBytes < kMinRamBytes) {
        throw emu::InputError(
            fmt::format("-m: the {} machine needs at least {}M", chipset.boardName, kMinRamBytes >> 20));
    }
    const BootMedia media = openMedia(config, chipset);
    const Bytes bios = readBios(config, chipset, media.flash);
    const RamLayout layout(config.ramBytes, bios.size());
    const u64 low = chipset.lowRamBytes(config.ramBytes);
    auto machine = makeMachine(layout.end, config);

    Mainboard board(*machine, config, chipset);
    Builder builder(board, config, layout);
    builder.mapMemory(low, bios, media.flash);
    builder.addSystemControl();
    if (config.revision >= 3) {
        builder.addCoprocessorError();
    }
    describeInCmos(*machine, builder.addTimers().ram(), config, low, media);
    describeInFwCfg(board.fwCfg, config, low);
    Uart16550& uart = builder.addConsoles(serial);
    if (config.hasVga) {
        builder.addVga(chipset.hasPci ? readVgaBios(config) : readVgaBios(config, "vgabios-isavga.bin"));
    }
    addStorage(board, media, config.revision);
    if (config.has(kPcTestDevice)) {
        builder.addTestDevice();
    }
    BootOrder order = plugDevices(*machine, config, board);
    if (config.has(kRamfb)) {
        builder.addRamfb();
    }
    addToBootOrder(chipset, media, order);
    if (!config.kernel.empty() && isUefi(bios)) {
        offerKernel(board.fwCfg, config);
    } else if (!config.kernel.empty()) {
        // What is typed ahead is meant for the kernel, so the BIOS must not take it for keystrokes.
        machine->makeDevice<KernelLoader>(
            "loader", config, low, *machine, board.fwCfg,
            emu::IrqLine{[&uart](bool isLoading) { uart.holdInput(isLoading); }});
        order.add(BootOrder::kBeforeAll, fmt::format("/rom@{}", KernelLoader::kRomName));
    }
    handToFirmware(board.fwCfg, config, order, SmbiosAnchor::Narrow,
                   std::array{RamRange{0, low}, RamRange{k4GiB, config.ramBytes - low}});
    return machine;
}

}  // namespace

std::unique_ptr<emu::Machine> buildI440fx(const BoardConfig& config, emu::CharSink& serial) {
    return build(kI440fx, config, serial);
}

std::unique_ptr<emu::Machine> buildIsaPc(const BoardConfig& config, emu::CharSink& serial) {
    if (config.cpuCount > 1) {
        throw emu::InputError("-smp: the isapc machine has only one CPU");
    }
    return build(kIsaOnly, config, serial);
}

std::unique_ptr<emu::Machine> buildQ35(const BoardConfig& config, emu::CharSink& serial) {
    return build(kQ35, config, serial);
}

}  // namespace glassbox::devices::pc
