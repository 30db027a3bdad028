#pragma once

#include "devices/boards/board.h"
#include "devices/boards/device_tree.h"

// QEMU's `virt` board, as far as its devices exist here.
namespace glassbox::devices::virt {

struct Window {
    u64 base;
    u64 bytes;
};

inline constexpr std::array kFlashBanks{Window{0, 0x400'0000}, Window{0x400'0000, 0x400'0000}};
inline constexpr Window kGicDistributor{0x0800'0000, 0x1'0000};
inline constexpr Window kGicCpuInterface{0x0801'0000, 0x1'0000};
inline constexpr Window kUart{0x0900'0000, 0x1000};
inline constexpr Window kRtc{0x0901'0000, 0x1000};
inline constexpr Window kVirtio{0x0a00'3e00, 0x200};  // The last of 32, which QEMU fills first.
inline constexpr Window kPciMemory{0x1000'0000, 0x2eff'0000};
inline constexpr Window kPciPorts{0x3eff'0000, 0x1'0000};
constexpr Window pciConfigOf(const BoardConfig& config) {
    return config.hasHighMemory ? Window{0x40'1000'0000, 0x1000'0000} : Window{0x3f00'0000, 0x100'0000};
}
inline constexpr u64 kRamBase = 0x4000'0000;
inline constexpr u64 kMaxRamBytes = u64{255} << 30;

// GIC interrupt IDs. The CPUs have no EL2 or EL3, but the timer's binding lists all four.
inline constexpr unsigned kHypervisorTimerIrq = 26, kVirtualTimerIrq = 27;
inline constexpr unsigned kSecureTimerIrq = 29, kPhysicalTimerIrq = 30;
inline constexpr unsigned kUartIrq = 33, kRtcIrq = 34, kVirtioIrq = 79;

std::unique_ptr<emu::Machine> build(const BoardConfig& config, emu::CharSink& serial);

// Whether the kernel or the firmware is 32-bit code.
bool hasAarch32Guest(const BoardConfig& config);

// The board's own tree or the user's, with RAM, PSCI and the command line filled in.
DeviceTree describe(const BoardConfig& config, emu::InputQueue& inputs);

// Loads the tree into RAM, and either the kernel and the initrd or the firmware. Flash follows RAM in `ram`.
struct BootAddresses {
    u64 entry;
    u64 deviceTree;
};
BootAddresses load(const BoardConfig& config, DeviceTree tree, emu::Ram& ram);

}  // namespace glassbox::devices::virt
