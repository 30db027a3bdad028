#include "devices/boards/virt.h"

#include "cpu/arm/arm_cpu.h"
#include "devices/boards/pci_test_device.h"
#include "devices/flash/cfi_flash.h"
#include "devices/gic/cpu_interface.h"
#include "devices/gic/distributor.h"
#include "devices/pci/ecam_host.h"
#include "devices/primecell/pl011.h"
#include "devices/primecell/pl031.h"
#include "devices/psci/psci.h"
#include "devices/semihosting/semihosting.h"
#include "devices/virtio/console.h"
#include "devices/virtio/mmio_transport.h"
#include "emu/input_error.h"

namespace glassbox::devices::virt {

namespace {

void map(emu::Machine& machine, Window window, emu::Device& device) {
    machine.bus().mapDevice(window.base, window.bytes, device);
}

void addPci(emu::Machine& machine, Window configSpace) {
    auto& host = machine.makeDevice<EcamHost>("pci", machine.bus());
    map(machine, configSpace, host);
    map(machine, kPciPorts, machine.makeDevice<PortWindow>("pci-ports", machine.bus().ports()));
    host.plug(1, makePciTestDevice(machine));
}

void addVirtioSerial(emu::Machine& machine, const VirtioSerialConfig& config, const emu::IrqLine& irq) {
    using virtio::MmioTransport;
    emu::CharSink* output = config.output;
    if (config.isTestDevice) {
        output = &machine.makeDevice<ExitChardev>("testdev", [&machine](u8 status) { machine.exit(status); });
    }
    map(machine, kVirtio,
        machine.makeDevice<MmioTransport>(
            "virtio-serial", machine.bus(),
            config.isLegacy ? MmioTransport::Version::Legacy : MmioTransport::Version::Modern,
            std::make_unique<virtio::Console>(*output),
            MmioTransport::Wiring{irq, [&machine] { machine.endSlice(); }}));
}

void addSemihosting(emu::Machine& machine, arm::ArmCpu& cpu, const SemihostingConfig& config, Pl031& rtc) {
    const Semihosting::Wiring wiring{
        .console = *config.console,
        .output = *config.output,
        .errors = *config.errors,
        .commandLine = config.commandLine,
        .unixTime = [&rtc] { return rtc.peek(0, 4); },
        .exit = [&machine](u8 status) { machine.exit(status); },
        .afterWork = [&machine] { machine.endSlice(); },
    };
    auto& host = machine.makeDevice<Semihosting>("semihosting", machine.clock(),
                                                 emu::MemoryView{machine.bus(), cpu.inspector()}, wiring);
    cpu.onSemihostingCall(std::bind_front(&Semihosting::call, &host), config.servesUserSpace);
}

void addDevices(emu::Machine& machine, arm::ArmCpu& cpu, const BoardConfig& config, emu::CharSink& serial) {
    Gic& gic = machine.makeDevice<Gic>("gic", 1);
    map(machine, kGicDistributor, machine.makeDevice<GicDistributor>("gicd", gic, 0));
    map(machine, kGicCpuInterface,
        machine.makeDevice<GicCpuInterface>("gicc", gic, 0, cpu.irqInput(), cpu.fiqInput()));
    map(machine, kUart,
        machine.makeDevice<Pl011>("uart", machine.clock(), machine.inputs(), serial, gic.line(kUartIrq)));
    auto& rtc = machine.makeDevice<Pl031>("rtc", machine.clock(), machine.inputs(), gic.line(kRtcIrq));
    map(machine, kRtc, rtc);
    cpu.virtualTimer().connect(gic.line(kVirtualTimerIrq));
    cpu.physicalTimer().connect(gic.line(kPhysicalTimerIrq));
    if (config.hasPciTestDevice) {
        addPci(machine, pciConfigOf(config));
    }
    if (config.virtioSerial) {
        addVirtioSerial(machine, *config.virtioSerial, gic.line(kVirtioIrq));
    }
    if (config.semihosting) {
        addSemihosting(machine, cpu, *config.semihosting, rtc);
    }
}

void addFlash(emu::Machine& machine, u64 ramOffset) {
    for (const Window& bank : kFlashBanks) {
        machine.makeDevice<CfiFlash>(bank.base == 0 ? "flash0" : "flash1", machine.bus(), bank.base,
                                     ramOffset + bank.base, [&machine] { machine.endSlice(); });
    }
}

void addFirmware(emu::Machine& machine, arm::ArmCpu& cpu) {
    const Psci psci{
        .cpuAffinity = cpu.affinity(),
        .suspendCpu =
            [&cpu] {
                if (cpu.state().raisedLines == 0) {
                    cpu.sleep();
                }
            },
        .switchCpuOff = [&] { cpu.powerOff(); },
        .switchSystemOff = [&] { machine.end(emu::Machine::Ending::PowerOff); },
        .resetSystem = [&] { machine.end(emu::Machine::Ending::Reset); },
        .has64BitCalls = cpu.model().hasAarch64,
    };
    cpu.onHypervisorCall([psci](std::span<u64, 4> registers) { registers[0] = psci.call(registers); });
}

// A 32-bit kernel gets its tree in r2, and in r1 the machine number that says so.
void start(arm::ArmCpu& cpu, const BootAddresses& addresses) {
    const bool isWide = cpu.model().hasAarch64;
    cpu.reset(addresses.entry, isWide ? addresses.deviceTree : 0);
    if (!isWide) {
        cpu.state().x[1] = UINT32_MAX;
        cpu.state().x[2] = addresses.deviceTree;
    }
}

}  // namespace

std::unique_ptr<emu::Machine> build(const BoardConfig& config, emu::CharSink& serial) {
    if (!config.hasHighMemory && kRamBase + config.ramBytes > u64{1} << 32) {
        throw emu::InputError("-m: with highmem=off the virt machine takes at most 3G");
    }
    const u64 flashBytes = config.bios.empty() ? 0 : kFlashBanks.size() * CfiFlash::kBytes;
    auto owner = std::make_unique<emu::Machine>(config.ramBytes + flashBytes, config.engine);
    emu::Machine& machine = *owner;
    machine.bus().mapRam(kRamBase, config.ramBytes);
    auto& cpu = machine.makeCpu<arm::ArmCpu>(*arm::findModel(config.cpu), machine.clock(), machine.bus());
    addDevices(machine, cpu, config, serial);
    addFirmware(machine, cpu);
    if (flashBytes != 0) {
        addFlash(machine, config.ramBytes);
    }
    machine.onBoot([&machine, &cpu, config] {
        const BootAddresses addresses = load(config, describe(config, machine.inputs()), machine.bus().ram());
        start(cpu, addresses);
    });
    return owner;
}

}  // namespace glassbox::devices::virt
