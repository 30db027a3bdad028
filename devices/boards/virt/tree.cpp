#include <fmt/core.h>

#include <algorithm>

#include "cpu/arm/arm_cpu.h"
#include "devices/boards/generic_loader.h"
#include "devices/boards/virt/gic.h"
#include "devices/flash/cfi_flash.h"
#include "devices/gic/affinity.h"
#include "devices/pci/ecam_host.h"
#include "devices/psci/psci.h"

namespace glassbox::devices::virt {

namespace {

constexpr u32 kClockHandle = 0x8000, kSecureGpioHandle = 0x8010, kGpioHandle = 0x8011,
              kFirstCpuHandle = 0x8100;

std::string pathOf(std::string_view name, u64 base) { return fmt::format("/{}@{:x}", name, base); }

void append(std::vector<u32>& cells, const std::vector<u32>& more) {
    std::ranges::copy(more, std::back_inserter(cells));
}

std::vector<u32> halves(u64 value) { return {static_cast<u32>(value >> 32), static_cast<u32>(value)}; }

DeviceTree::Node addDevice(DeviceTree& tree, std::string_view name, Window window) {
    return tree.node(pathOf(name, window.base)).ranges({{window.base, window.bytes}});
}

DeviceTree::Node addPrimeCell(DeviceTree& tree, const std::string& part, Window window, unsigned irq) {
    return addDevice(tree, part, window)
        .strings("compatible", {"arm," + part, "arm,primecell"})
        .cells("interrupts", spi(irq));
}

DeviceTree::Node addUart(DeviceTree& tree, Window window, unsigned irq) {
    return addPrimeCell(tree, "pl011", window, irq)
        .cells("clocks", {kClockHandle, kClockHandle})
        .strings("clock-names", {"uartclk", "apb_pclk"});
}

// Linux's binding "arm/secure.txt".
void keepForSecureState(DeviceTree::Node node) {
    node.string("status", "disabled").string("secure-status", "okay");
}

void addSecondUart(DeviceTree& tree, const BoardConfig& config) {
    const DeviceTree::Node uart = addUart(tree, kSecondUart, kSecondUartIrq);
    if (config.hasEl3) {
        keepForSecureState(uart);
    } else {
        tree.node("/aliases").string("serial1", pathOf("pl011", kSecondUart.base));
    }
    tree.node("/aliases").string("serial0", pathOf("pl011", kUart.base));
}

void addFlash(DeviceTree& tree, const BoardConfig& config) {
    const auto add = [&](std::string_view name, Window window) {
        return addDevice(tree, name, window).string("compatible", "cfi-flash");
    };
    const auto& [first, second] = kFlashBanks;
    if (config.hasEl3) {
        add("flash", second).cells("bank-width", {CfiFlash::kWidth});
        keepForSecureState(add("secflash", first).cells("bank-width", {CfiFlash::kWidth}));
    } else {
        tree.node(pathOf("flash", first.base))
            .string("compatible", "cfi-flash")
            .ranges({{first.base, first.bytes}, {second.base, second.bytes}})
            .cells("bank-width", {CfiFlash::kWidth});
    }
}

auto addGpio(DeviceTree& tree, Window window, unsigned irq, u32 handle) {
    return addPrimeCell(tree, "pl061", window, irq)
        .cells("clocks", {kClockHandle})
        .string("clock-names", "apb_pclk")
        .flag("gpio-controller")
        .cells("#gpio-cells", {2})
        .cells("phandle", {handle});
}

void addPowerKey(DeviceTree& tree) {
    constexpr u32 kPowerKey = 116;  // Linux's KEY_POWER
    addGpio(tree, kGpio, kGpioIrq, kGpioHandle);
    tree.node("/gpio-keys").string("compatible", "gpio-keys");
    tree.node("/gpio-keys/poweroff")
        .string("label", "GPIO Key Poweroff")
        .cells("linux,code", {kPowerKey})
        .cells("gpios", {kGpioHandle, kPowerButtonPin, 0});
}

void addSecureNodes(DeviceTree& tree, emu::RandomStream& random) {
    std::array<u8, 40> seeds{};
    random.fill(seeds);
    tree.node("/secure-chosen")
        .string("stdout-path", pathOf("pl011", kSecondUart.base))
        .bytes("kaslr-seed", std::span{seeds}.first(8))
        .bytes("rng-seed", std::span{seeds}.subspan(8));
    keepForSecureState(addGpio(tree, kSecureGpio, kSecureGpioIrq, kSecureGpioHandle));
    for (const auto& [name, pin] : {std::pair{"gpio-poweroff", kPowerOffPin}, {"gpio-restart", kResetPin}}) {
        keepForSecureState(tree.node(fmt::format("/{}", name))
                               .string("compatible", name)
                               .cells("gpios", {kSecureGpioHandle, pin, 0}));
    }
}

std::vector<u32> pciRanges(const BoardConfig& config) {
    constexpr u32 kPortSpace = 1 << 24, kMemorySpace = 2 << 24, kWideMemorySpace = 3 << 24;
    std::vector<u32> cells;
    const auto add = [&](u32 space, Window window) {
        cells.push_back(space);
        for (const u64 value : {space == kPortSpace ? 0 : window.base, window.base, window.bytes}) {
            append(cells, halves(value));
        }
    };
    add(kPortSpace, kPciPorts);
    add(kMemorySpace, kPciMemory);
    if (config.hasHighMemory) {
        add(kWideMemorySpace, kPciHighMemory);
    }
    return cells;
}

// Linux's binding "host-generic-pci". The map of interrupts repeats after four slots.
void addPci(DeviceTree& tree, const BoardConfig& config) {
    constexpr u32 kSlotShift = 11;
    std::vector<u32> map;
    for (u32 slot = 0; slot < EcamHost::kLines; ++slot) {
        for (u32 pin = 1; pin <= EcamHost::kLines; ++pin) {
            append(map, {slot << kSlotShift, 0, 0, pin, kGicHandle, 0, 0});
            append(map, spi(kFirstPciIrq + EcamHost::lineOf(slot, pin)));
        }
    }
    const Window configSpace = pciConfigOf(config);
    DeviceTree::Node bridge = tree.node(pathOf("pcie", kPciMemory.base));
    bridge.string("compatible", "pci-host-ecam-generic")
        .string("device_type", "pci")
        .ranges({{configSpace.base, configSpace.bytes}})
        .cells("#address-cells", {3})
        .cells("#size-cells", {2})
        .cells("linux,pci-domain", {0})
        .cells("bus-range", {0, static_cast<u32>(configSpace.bytes >> 20) - 1})
        .cells("ranges", pciRanges(config))
        .cells("#interrupt-cells", {1})
        .cells("interrupt-map", map)
        .cells("interrupt-map-mask", {(EcamHost::kLines - 1) << kSlotShift, 0, 0, 7})
        .flag("dma-coherent");
    describeMessages(bridge, config);
}

void addCpuMap(DeviceTree& tree, const BoardConfig& config) {
    for (u32 index = config.cpuCount; index-- > 0;) {
        const auto [socket, cluster, core, thread] = config.topology.placeOf(index);
        std::vector levels{std::string{"cpu-map"}, fmt::format("socket{}", socket),
                           fmt::format("cluster{}", cluster), fmt::format("core{}", core)};
        if (config.topology.threads > 1) {
            levels.push_back(fmt::format("thread{}", thread));
        }
        std::string path = "/cpus";
        for (const std::string& level : levels) {
            tree.node(path += "/" + level);
        }
        tree.node(path).cells("cpu", {kFirstCpuHandle + index});
    }
}

// A new node goes before its siblings, so here and below, lists are made from their ends.
void addCpus(DeviceTree& tree, const BoardConfig& config, const Plan& plan) {
    const bool hasMap = config.cpuCount > 1 && config.revision >= 3;
    tree.node("/cpus").cells("#address-cells", {1}).cells("#size-cells", {0});
    for (u32 index = config.cpuCount; index-- > 0;) {
        DeviceTree::Node cpu = tree.node(fmt::format("/cpus/cpu@{:x}", affinityOf(index)));
        cpu.string("device_type", "cpu").string("compatible", arm::parseModel(config.cpu).compatible);
        cpu.cells("reg", {affinityOf(index)});
        if (config.cpuCount > 1 && plan.psci) {
            cpu.string("enable-method", "psci");
        }
        if (hasMap) {
            cpu.cells("phandle", {kFirstCpuHandle + index});
        }
    }
    if (hasMap) {
        addCpuMap(tree, config);
    }
}

void addVirtioSlots(DeviceTree& tree) {
    for (unsigned index = kVirtioSlots; index-- > 0;) {
        addDevice(tree, "virtio_mmio", virtioSlot(index))
            .string("compatible", "virtio,mmio")
            .cells("interrupts", spi(kFirstVirtioIrq + index, kRisingEdge))
            .flag("dma-coherent");
    }
}

void addPmu(DeviceTree& tree, const BoardConfig& config) {
    const arm::Model model = arm::parseModel(config.cpu);
    if (config.revision >= 3 && model.has(arm::Feature::Pmu)) {
        tree.node("/pmu")
            .string("compatible", model.isArmv8 ? "arm,armv8-pmuv3" : fmt::format("{}-pmu", model.compatible))
            .cells("interrupts", ppi(kPmuIrq, config));
    }
}

void addTimer(DeviceTree& tree, const BoardConfig& config) {
    std::vector<u32> cells;
    for (const unsigned id : {kSecureTimerIrq, kPhysicalTimerIrq, kVirtualTimerIrq, kHypervisorTimerIrq}) {
        append(cells, ppi(id, config));
    }
    if (config.hasEl2 && arm::parseModel(config.cpu).has(arm::Feature::Vhe)) {
        append(cells, ppi(kHypervisorVirtualTimerIrq, config));
    }
    DeviceTree::Node timer = tree.node("/timer");
    (arm::parseModel(config.cpu).isArmv8 ? timer.strings("compatible", {"arm,armv8-timer", "arm,armv7-timer"})
                                         : timer.string("compatible", "arm,armv7-timer"))
        .flag("always-on")
        .cells("interrupts", cells);
}

void addPsci(DeviceTree& tree, const BoardConfig& config, arm::Conduit conduit) {
    const u32 width = arm::parseModel(config.cpu).hasAarch64 ? Psci::kUses64Bits : 0;
    tree.node("/psci")
        .strings("compatible", {"arm,psci-1.0", "arm,psci-0.2", "arm,psci"})
        .string("method", conduit == arm::Conduit::Hvc ? "hvc" : "smc")
        .cells("cpu_suspend", {Psci::kCpuSuspend | width})
        .cells("cpu_off", {Psci::kCpuOff})
        .cells("cpu_on", {Psci::kCpuOn | width});
}

// Xen's docs/misc/arm/device-tree/booting.txt.
void addGuestModule(DeviceTree& tree, const GuestModule& module) {
    tree.node("/chosen").cells("#address-cells", {2}).cells("#size-cells", {2});
    DeviceTree::Node node = tree.node(fmt::format("/chosen/module@{:#010x}", module.address));
    node.strings("compatible",
                 {"multiboot,module", module.isKernel ? "multiboot,kernel" : "multiboot,ramdisk"});
    node.bytes("reg", Bytes{}.be(8, module.address).be(8, module.bytes));
    if (!module.commandLine.empty()) {
        node.string("bootargs", module.commandLine);
    }
}

DeviceTree generate(const BoardConfig& config, const Plan& plan, emu::Machine& machine) {
    emu::InputQueue& inputs = machine.inputs();
    DeviceTree tree;
    tree.node("/")
        .string("compatible", "linux,dummy-virt")
        .string("model", "linux,dummy-virt")
        .cells("#address-cells", {2})
        .cells("#size-cells", {2})
        .cells("interrupt-parent", {kGicHandle});
    tree.node("/chosen")
        .string("stdout-path", pathOf("pl011", kUart.base))
        .bytes("kaslr-seed", inputs.take(emu::channel::kEntropy, 8))
        .bytes("rng-seed", inputs.take(emu::channel::kEntropy, 32));
    tree.node("/apb-pclk")
        .string("compatible", "fixed-clock")
        .cells("#clock-cells", {0})
        .cells("clock-frequency", {24'000'000})
        .string("clock-output-names", "clk24mhz")
        .cells("phandle", {kClockHandle});
    addTimer(tree, config);
    addPmu(tree, config);
    addCpus(tree, config, plan);
    describeGic(tree, config);
    if (config.hasEl3) {
        addSecureNodes(tree, *machine.random());
    }
    if (hasSecondUart(config)) {
        addSecondUart(tree, config);
    }
    addUart(tree, kUart, kUartIrq);
    addPrimeCell(tree, "pl031", kRtc, kRtcIrq)
        .cells("clocks", {kClockHandle})
        .string("clock-names", "apb_pclk");
    if (hasPowerButton(config)) {
        addPowerKey(tree);
    }
    if (plan.hasFlash) {
        addFlash(tree, config);
    }
    addPci(tree, config);
    addVirtioSlots(tree);
    addDevice(tree, "fw-cfg", kFwCfg).string("compatible", "qemu,fw-cfg-mmio").flag("dma-coherent");
    return tree;
}

}  // namespace

DeviceTree describe(const BoardConfig& config, const Plan& plan, emu::Machine& machine) {
    DeviceTree tree =
        config.dtb.empty() ? generate(config, plan, machine) : DeviceTree(*config.media, config.dtb);
    tree.removeNodesWith("device_type", "memory");
    if (config.hasEl3) {
        keepForSecureState(addDevice(tree, "secram", kSecureRam).string("device_type", "memory"));
    }
    tree.node(pathOf("memory", kRamBase))
        .string("device_type", "memory")
        .ranges({{kRamBase, config.ramBytes}});
    if (plan.psci) {
        addPsci(tree, config, *plan.psci);
    }
    if (!config.commandLine.empty()) {
        tree.node("/chosen").string("bootargs", config.commandLine);
    }
    for (const GuestModule& module : guestModulesOf(config)) {
        addGuestModule(tree, module);
    }
    return tree;
}

}  // namespace glassbox::devices::virt
