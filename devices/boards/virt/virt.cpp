#include "devices/boards/virt/virt.h"

#include "cpu/arm/arm_cpu.h"
#include "devices/boards/board.h"
#include "devices/boards/generic_loader.h"
#include "devices/flash/cfi_flash.h"
#include "devices/gic/affinity.h"
#include "devices/gic/gic.h"
#include "devices/primecell/pl011.h"
#include "devices/primecell/pl031.h"
#include "devices/psci/psci.h"
#include "devices/semihosting/semihosting.h"
#include "emu/base/input_error.h"

namespace glassbox::devices::virt {

namespace {

using Cpus = std::vector<arm::ArmCpu*>;

Cpus addCpus(emu::Machine& machine, const BoardConfig& config) {
    arm::Model model = arm::parseModel(config.cpu);
    model.hasGicRegisters = config.gicVersion == 3;
    model.hasEl2 = config.hasEl2;
    model.hasEl3 = config.hasEl3;
    if (config.revision < 3) {
        model = model.asInRevision2();
    }
    Cpus cpus;
    while (cpus.size() < config.cpuCount) {
        cpus.push_back(
            &machine.makeCpu<arm::ArmCpu>(model, machine.clock(), machine.bus(), affinityOf(cpus.size())));
        cpus.back()->connectLog(machine.guestLog());
        cpus.back()->drawRandomNumbersFrom(machine.random());
    }
    return cpus;
}

// The far end of a port that has no -serial.
class Nowhere final : public emu::Device, public emu::CharSink {
public:
    void put(u8 /*byte*/) override {}
};

void addSecondUart(emu::Machine& machine, const BoardConfig& config, Gic& gic) {
    emu::CharSink& output = config.serialPortCount > 1 ? *config.furtherSerialPorts.at(0)
                                                       : machine.makeDevice<Nowhere>("uart2-line");
    map(machine, config.hasEl3 ? secureOnly(kSecondUart) : kSecondUart,
        machine.makeDevice<Pl011>("uart2", machine.clock(), machine.inputs(), output,
                                  gic.line(kSecondUartIrq), emu::channel::kSerial[1]));
}

// Returns the semihosting device, if there is one.
Semihosting* addDevices(emu::Machine& machine, const Cpus& cpus, const BoardConfig& config, const Plan& plan,
                        emu::CharSink& serial) {
    Gic& gic = addGic(machine, config, plan, cpus);
    auto& uart =
        machine.makeDevice<Pl011>("uart", machine.clock(), machine.inputs(), serial, gic.line(kUartIrq));
    map(machine, kUart, uart);
    if (hasSecondUart(config)) {
        addSecondUart(machine, config, gic);
    }
    if (config.hasEl3) {
        addSecureDevices(machine, config, gic);
    }
    if (hasPowerButton(config)) {
        addPowerButton(machine, gic);
    }
    auto& rtc = machine.makeDevice<Pl031>("rtc", machine.clock(), machine.inputs(), gic.line(kRtcIrq));
    map(machine, kRtc, rtc);
    Semihosting* const host =
        config.semihosting ? &addSemihosting(machine, config, cpus, uart, rtc) : nullptr;
    addFirmwareDevices(machine, config, plan, addSockets(machine, config, gic));
    return host;
}

void addPsci(emu::Machine& machine, const Cpus& cpus, arm::Conduit conduit) {
    const auto caller = [&machine, cpus] { return cpus[machine.cpu().index()]; };
    const Psci psci{
        .cpuCount = static_cast<unsigned>(cpus.size()),
        .isOn = [cpus](unsigned cpu) { return cpus[cpu]->isOn(); },
        .switchCpuOn = [cpus](unsigned cpu, u64 entry,
                              u64 context) { cpus[cpu]->resetAsNonSecure(entry, context); },
        .suspendCpu = [caller] { caller()->sleep(); },
        .switchCpuOff = [caller] { caller()->powerOff(); },
        .switchSystemOff = [&machine] { machine.end(emu::Machine::Ending::PowerOff); },
        .resetSystem = [&machine] { machine.end(emu::Machine::Ending::Reset); },
        .has64BitCalls = cpus.front()->model().hasAarch64,
    };
    for (arm::ArmCpu* cpu : cpus) {
        cpu->onFirmwareCall(conduit,
                            [psci](std::span<u64, 4> registers) { registers[0] = psci.call(registers); });
    }
}

// A 32-bit kernel gets its tree in r2, and in r1 the machine number that says so.
void start(const Cpus& cpus, const Plan& plan, const BootAddresses& addresses) {
    for (arm::ArmCpu* other : std::span{cpus}.subspan(1)) {
        other->reset(plan.psci ? 0 : addresses.entry);
        if (plan.psci) {
            other->powerOff();
        }
    }
    arm::ArmCpu& cpu = *cpus.front();
    const bool isWide = cpu.model().hasAarch64;
    const u64 x0 = isWide ? addresses.deviceTree : 0;
    if (plan.bootsLinux) {
        cpu.resetAsNonSecure(addresses.entry, x0);
    } else {
        cpu.reset(addresses.entry, x0);
    }
    if (!isWide) {
        cpu.state().x[1] = UINT32_MAX;
        cpu.state().x[2] = addresses.deviceTree;
    }
}

}  // namespace

// As in QEMU, 32-bit firmware is not expected to reach past 4 GiB.
Window pciConfigOf(const BoardConfig& config) {
    const bool isHigh =
        config.hasHighMemory && (arm::parseModel(config.cpu).hasAarch64 || !hasFirmware(config));
    return isHigh ? Window{0x40'1000'0000, 0x1000'0000} : Window{0x3f00'0000, 0x100'0000};
}

std::unique_ptr<emu::Machine> build(const BoardConfig& config, emu::CharSink& serial) {
    if (!config.hasHighMemory && kRamBase + config.ramBytes > u64{1} << 32) {
        throw emu::InputError("-m: with highmem=off the virt machine takes at most 3G");
    }
    if (config.gicVersion == 2 && config.cpuCount > Gic::kMostCpusOfV2) {
        throw emu::InputError(
            fmt::format("-smp: a GICv2 serves at most {} CPUs; use gic-version=3", Gic::kMostCpusOfV2));
    }
    if (config.serialPortCount > 2) {
        throw emu::InputError("-serial: the virt machine has only two serial ports");
    }
    const Plan plan = planFor(config);
    const u64 flashBytes = plan.hasFlash ? kFlashBanks.size() * CfiFlash::kBytes : 0;
    auto owner = makeMachine(config.ramBytes + flashBytes + (config.hasEl3 ? kSecureRam.bytes : 0), config);
    emu::Machine& machine = *owner;
    machine.bus().mapRam(kRamBase, config.ramBytes);
    const Cpus cpus = addCpus(machine, config);
    Semihosting* const host = addDevices(machine, cpus, config, plan, serial);
    if (plan.psci) {
        addPsci(machine, cpus, *plan.psci);
    }
    machine.onBoot([&machine, cpus, config, plan, host] {
        const BootAddresses addresses =
            load(config, plan, describe(config, plan, machine), machine.bus().ram());
        const UserLoads loads = runLoaders(config, machine.bus(), addresses.taken, arm::kSecureSpace);
        if (host != nullptr) {
            host->setFreeRam(std::max(addresses.freeRam, loads.end));
        }
        start(cpus, plan, addresses);
        for (const auto& [cpu, address] : loads.starts) {
            if (cpus[cpu]->isOn()) {  // As in QEMU, one that waits for PSCI goes on waiting.
                cpus[cpu]->reset(address);
            }
        }
    });
    return owner;
}

}  // namespace glassbox::devices::virt
