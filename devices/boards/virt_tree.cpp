#include <fmt/core.h>

#include "cpu/arm/model.h"
#include "devices/boards/virt.h"
#include "devices/flash/cfi_flash.h"
#include "devices/gic/gic.h"

namespace glassbox::devices::virt {

namespace {

constexpr u32 kClockHandle = 0x8000, kGicHandle = 0x8002;

std::string pathOf(std::string_view name, u64 base) { return fmt::format("/{}@{:x}", name, base); }

// Linux's binding "arm,gic": the kind, the number within the kind, and flags.
std::vector<u32> interrupts(std::initializer_list<unsigned> ids) {
    constexpr u32 kSpi = 0, kPpi = 1, kLevelHigh = 4, kToCpu0 = 1 << 8;
    std::vector<u32> cells;
    for (const unsigned id : ids) {
        const bool isSpi = id >= Gic::kFirstSpi;
        cells.push_back(isSpi ? kSpi : kPpi);
        cells.push_back(id - (isSpi ? Gic::kFirstSpi : Gic::kFirstPpi));
        cells.push_back(isSpi ? kLevelHigh : kLevelHigh | kToCpu0);
    }
    return cells;
}

DeviceTree::Node addPrimeCell(DeviceTree& tree, const std::string& part, Window window, unsigned irq) {
    return tree.node(pathOf(part, window.base))
        .strings("compatible", {"arm," + part, "arm,primecell"})
        .ranges({{window.base, window.bytes}})
        .cells("interrupts", interrupts({irq}));
}

// Linux's binding "host-generic-pci". No function has an interrupt pin, so there is no map of them.
void addPci(DeviceTree& tree, Window configSpace) {
    constexpr u32 kPortSpace = 1 << 24, kMemorySpace = 2 << 24;
    constexpr u32 kPorts = kPciPorts.base, kMemory = kPciMemory.base;
    tree.node(pathOf("pcie", kMemory))
        .string("compatible", "pci-host-ecam-generic")
        .string("device_type", "pci")
        .ranges({{configSpace.base, configSpace.bytes}})
        .cells("#address-cells", {3})
        .cells("#size-cells", {2})
        .cells("bus-range", {0, static_cast<u32>(configSpace.bytes >> 20) - 1})
        .cells("ranges", {kPortSpace, 0, 0, 0, kPorts, 0, kPciPorts.bytes,  //
                          kMemorySpace, 0, kMemory, 0, kMemory, 0, kPciMemory.bytes})
        .flag("dma-coherent");
}

DeviceTree generate(const BoardConfig& config, emu::InputQueue& inputs) {
    DeviceTree tree;
    tree.node("/")
        .string("compatible", "linux,dummy-virt")
        .string("model", "linux,dummy-virt")
        .cells("#address-cells", {2})
        .cells("#size-cells", {2})
        .cells("interrupt-parent", {kGicHandle});
    tree.node("/chosen")
        .string("stdout-path", pathOf("pl011", kUart.base))
        .bytes("kaslr-seed", inputs.take(emu::Channel::Entropy, 8))
        .bytes("rng-seed", inputs.take(emu::Channel::Entropy, 32));
    tree.node("/apb-pclk")
        .string("compatible", "fixed-clock")
        .cells("#clock-cells", {0})
        .cells("clock-frequency", {24'000'000})
        .string("clock-output-names", "clk24mhz")
        .cells("phandle", {kClockHandle});
    const arm::Model& model = *arm::findModel(config.cpu);
    DeviceTree::Node timer = tree.node("/timer");
    (model.isArmv8 ? timer.strings("compatible", {"arm,armv8-timer", "arm,armv7-timer"})
                   : timer.string("compatible", "arm,armv7-timer"))
        .flag("always-on")
        .cells("interrupts",
               interrupts({kSecureTimerIrq, kPhysicalTimerIrq, kVirtualTimerIrq, kHypervisorTimerIrq}));
    tree.node("/cpus").cells("#address-cells", {1}).cells("#size-cells", {0});
    tree.node("/cpus/cpu@0")
        .string("device_type", "cpu")
        .string("compatible", model.compatible)
        .cells("reg", {0});
    tree.node(pathOf("intc", kGicDistributor.base))
        .string("compatible", "arm,cortex-a15-gic")
        .flag("interrupt-controller")
        .cells("#interrupt-cells", {3})
        .cells("#address-cells", {2})
        .ranges(
            {{kGicDistributor.base, kGicDistributor.bytes}, {kGicCpuInterface.base, kGicCpuInterface.bytes}})
        .cells("phandle", {kGicHandle});
    addPrimeCell(tree, "pl011", kUart, kUartIrq)
        .cells("clocks", {kClockHandle, kClockHandle})
        .strings("clock-names", {"uartclk", "apb_pclk"});
    addPrimeCell(tree, "pl031", kRtc, kRtcIrq)
        .cells("clocks", {kClockHandle})
        .string("clock-names", "apb_pclk");
    if (!config.bios.empty()) {
        const auto& [first, second] = kFlashBanks;
        tree.node(pathOf("flash", first.base))
            .string("compatible", "cfi-flash")
            .ranges({{first.base, first.bytes}, {second.base, second.bytes}})
            .cells("bank-width", {CfiFlash::kWidth});
    }
    if (config.hasPciTestDevice) {
        addPci(tree, pciConfigOf(config));
    }
    if (config.virtioSerial) {
        tree.node(pathOf("virtio_mmio", kVirtio.base))
            .string("compatible", "virtio,mmio")
            .ranges({{kVirtio.base, kVirtio.bytes}})
            .cells("interrupts", interrupts({kVirtioIrq}))
            .flag("dma-coherent");
    }
    return tree;
}

}  // namespace

DeviceTree describe(const BoardConfig& config, emu::InputQueue& inputs) {
    DeviceTree tree = config.dtb.empty() ? generate(config, inputs) : DeviceTree(*config.media, config.dtb);
    tree.removeNodesWith("device_type", "memory");
    tree.node(pathOf("memory", kRamBase))
        .string("device_type", "memory")
        .ranges({{kRamBase, config.ramBytes}});
    tree.node("/psci").strings("compatible", {"arm,psci-1.0", "arm,psci-0.2"}).string("method", "hvc");
    if (!config.commandLine.empty()) {
        tree.node("/chosen").string("bootargs", config.commandLine);
    }
    return tree;
}

}  // namespace glassbox::devices::virt
