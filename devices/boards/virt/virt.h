#pragma once

#include "devices/boards/board.h"
#include "devices/boards/boot_order.h"
#include "devices/boards/device_tree.h"
#include "devices/boards/kernel_file.h"

namespace glassbox::arm {
class ArmCpu;
enum class Conduit : u8;
}  // namespace glassbox::arm
namespace glassbox::devices {
class Gic;
class Pl011;
class Semihosting;
}  // namespace glassbox::devices

// QEMU's `virt` board, as far as its devices exist here.
namespace glassbox::devices::virt {

struct Window {
    u64 base;
    u64 bytes;
};

inline constexpr std::array kFlashBanks{Window{0, 0x400'0000}, Window{0x400'0000, 0x400'0000}};
inline constexpr Window kGicDistributor{0x0800'0000, 0x1'0000};
inline constexpr Window kGicCpuInterface{0x0801'0000, 0x1'0000};
inline constexpr Window kGicRedistributors{0x080a'0000, 0xf6'0000};
inline constexpr Window kUart{0x0900'0000, 0x1000};
inline constexpr Window kRtc{0x0901'0000, 0x1000};
inline constexpr Window kFwCfg{0x0902'0000, 0x18};
inline constexpr Window kGpio{0x0903'0000, 0x1000};
inline constexpr unsigned kPowerButtonPin = 3;
inline constexpr Window kSecondUart{0x0904'0000, 0x1000};
inline constexpr Window kSecureGpio{0x090b'0000, 0x1000};
inline constexpr unsigned kPowerOffPin = 0, kResetPin = 1;
inline constexpr Window kSecureRam{0x0e00'0000, 0x100'0000};
inline constexpr unsigned kVirtioSlots = 32;
constexpr Window virtioSlot(unsigned index) { return {0x0a00'0000 + u64{index} * 0x200, 0x200}; }
inline constexpr Window kPciMemory{0x1000'0000, 0x2eff'0000};
inline constexpr Window kPciPorts{0x3eff'0000, 0x1'0000};
inline constexpr Window kPciHighMemory{0x80'0000'0000, 0x80'0000'0000};
Window pciConfigOf(const BoardConfig& config);
inline constexpr u64 kRamBase = 0x4000'0000;
inline constexpr u64 kMaxRamBytes = u64{255} << 30;

// GIC interrupt IDs.
inline constexpr unsigned kHypervisorTimerIrq = 26, kVirtualTimerIrq = 27;
inline constexpr unsigned kSecureTimerIrq = 29, kPhysicalTimerIrq = 30;
inline constexpr unsigned kUartIrq = 33, kRtcIrq = 34, kFirstPciIrq = 35, kFirstVirtioIrq = 48;
inline constexpr unsigned kSecureGpioIrq = 32, kGpioIrq = 39, kSecondUartIrq = 40;

// With secure=on it is always there, and is for the Secure state alone.
inline bool hasSecondUart(const BoardConfig& config) { return config.hasEl3 || config.serialPortCount > 1; }
inline bool hasPowerButton(const BoardConfig& config) { return config.revision >= 3; }
// Where the bus has a device that the Non-secure state cannot reach.
Window secureOnly(Window window);

// What follows from the guest's files.
struct Plan {
    bool hasFlash;
    // The board stands in for firmware, and enters the kernel in the Non-secure state. Firmware and ELF
    // programs start at the CPU's highest level instead.
    bool bootsLinux;
    // Empty if the guest owns the level that would serve the calls. All CPUs then start at once.
    std::optional<arm::Conduit> psci;
};
Plan planFor(const BoardConfig& config);

std::unique_ptr<emu::Machine> build(const BoardConfig& config, emu::CharSink& serial);

inline void map(emu::Machine& machine, Window window, emu::Device& device) {
    machine.bus().mapDevice(window.base, window.bytes, device);
}

// The parts of build(), each in a file of its own.
Gic& addGic(emu::Machine& machine, const BoardConfig& config, const Plan& plan,
            std::span<arm::ArmCpu* const> cpus);
void addPowerButton(emu::Machine& machine, Gic& gic);
// Its RAM is the end of the machine's.
void addSecureDevices(emu::Machine& machine, const BoardConfig& config, Gic& gic);
Semihosting& addSemihosting(emu::Machine& machine, const BoardConfig& board,
                            const std::vector<arm::ArmCpu*>& cpus, Pl011& uart, emu::Device& rtc);
// PCI, virtio-mmio, and what the user plugs into them.
BootOrder addSockets(emu::Machine& machine, const BoardConfig& config, Gic& gic);
// Flash, fw_cfg with the ACPI tables, and ramfb.
void addFirmwareDevices(emu::Machine& machine, const BoardConfig& config, const Plan& plan,
                        const BootOrder& order);

// An image in the first bank of flash is firmware.
bool hasFlashImage(const BoardConfig& config, unsigned bank);
bool hasFirmware(const BoardConfig& config);

// Whether the kernel or the firmware is 32-bit code.
bool hasAarch32Guest(const BoardConfig& config);

// The board's own tree or the user's, with RAM, PSCI and the command line filled in.
DeviceTree describe(const BoardConfig& config, const Plan& plan, emu::Machine& machine);

// Loads the tree into RAM, and either the kernel and the initrd or the firmware. Flash follows RAM in `ram`.
struct BootAddresses {
    u64 entry;
    u64 deviceTree;
    u64 freeRam;                // From here on, nothing was loaded.
    std::vector<Extent> taken;  // By a kernel, its initrd and its tree.
};
BootAddresses load(const BoardConfig& config, const Plan& plan, DeviceTree tree, emu::Ram& ram);

}  // namespace glassbox::devices::virt
