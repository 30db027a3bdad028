#include "devices/boards/virt.h"

#include "cpu/arm/arm_cpu.h"
#include "devices/gic/cpu_interface.h"
#include "devices/gic/distributor.h"
#include "devices/primecell/pl011.h"
#include "devices/primecell/pl031.h"
#include "devices/psci/psci.h"

namespace glassbox::devices::virt {

namespace {

void addDevices(emu::Machine& machine, arm::ArmCpu& cpu, emu::CharSink& serial) {
    const auto map = [&](Window window, emu::Device& device) {
        machine.bus().mapDevice(window.base, window.bytes, device);
    };
    Gic& gic = machine.makeDevice<Gic>("gic", 1);
    map(kGicDistributor, machine.makeDevice<GicDistributor>("gicd", gic, 0));
    map(kGicCpuInterface,
        machine.makeDevice<GicCpuInterface>("gicc", gic, 0, cpu.irqInput(), cpu.fiqInput()));
    map(kUart,
        machine.makeDevice<Pl011>("uart", machine.clock(), machine.inputs(), serial, gic.line(kUartIrq)));
    map(kRtc, machine.makeDevice<Pl031>("rtc", machine.clock(), machine.inputs(), gic.line(kRtcIrq)));
    cpu.virtualTimer().connect(gic.line(kVirtualTimerIrq));
    cpu.physicalTimer().connect(gic.line(kPhysicalTimerIrq));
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
    };
    cpu.onHypervisorCall([psci](std::span<u64, 4> registers) { registers[0] = psci.call(registers); });
}

}  // namespace

std::unique_ptr<emu::Machine> build(const BoardConfig& config, emu::CharSink& serial) {
    auto owner = std::make_unique<emu::Machine>(config.ramBytes, config.engine);
    emu::Machine& machine = *owner;
    machine.bus().mapRam(kRamBase, config.ramBytes);
    auto& cpu = machine.makeCpu<arm::ArmCpu>(*arm::findModel(config.cpu), machine.clock(), machine.bus());
    addDevices(machine, cpu, serial);
    addFirmware(machine, cpu);
    machine.onBoot([&machine, &cpu, config] {
        const BootAddresses addresses = load(config, describe(config, machine.inputs()), machine.bus().ram());
        cpu.reset(addresses.entry, addresses.deviceTree);
    });
    return owner;
}

}  // namespace glassbox::devices::virt
