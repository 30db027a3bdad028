#pragma once

#include "devices/boards/board.h"

// QEMU's `pc`, `q35` and `isapc` boards, as far as their devices exist here.
namespace glassbox::devices::pc {

inline constexpr u64 kMinRamBytes = 2 << 20, kMaxRamBytes = u64{60} << 30;  // All within 36 address bits.
inline constexpr u64 kHighMemory = 1 << 20, k4GiB = u64{1} << 32;
inline constexpr u32 kUsableRam = 1;  // A type of E820 region.
inline constexpr u32 kIoApicBase = 0xfec0'0000, kHpetBase = 0xfed0'0000;

inline constexpr u16 kKeyboardPort = 0x60, kRtcPort = 0x70, kApmPort = 0xb2;
inline constexpr u16 kFwCfgPort = 0x510, kPciPort = 0xcf8, kFloppyPort = 0x3f0;
inline constexpr unsigned kKeyboardIrq = 1, kFloppyIrq = 6, kRtcIrq = 8, kSciIrq = 9, kMouseIrq = 12;
inline constexpr unsigned kTimerPin = 2;  // IRQ 0's input of the I/O APIC.

struct SerialPort {
    u16 base;
    unsigned irq;
};
inline constexpr std::array<SerialPort, kMostSerialPorts> kSerialPorts{
    {{0x3f8, 4}, {0x2f8, 3}, {0x3e8, 4}, {0x2e8, 3}}};

// What tells the boards apart.
struct Chipset {
    std::string_view boardName;
    bool isExpress;
    u64 splitFrom, splitAt;  // From so much RAM on, only so much of it lies below 4 GiB.
    unsigned bridgeSlot, pirqCount;
    unsigned (*pirqOf)(unsigned slot, unsigned pin);
    unsigned ideDriveCount;
    bool hasPci = true;

    // The part of RAM that lies below 4 GiB. The rest starts there.
    u64 lowRamBytes(u64 ramBytes) const { return ramBytes >= splitFrom ? splitAt : ramBytes; }
};

std::unique_ptr<emu::Machine> buildI440fx(const BoardConfig& config, emu::CharSink& serial);
std::unique_ptr<emu::Machine> buildIsaPc(const BoardConfig& config, emu::CharSink& serial);
std::unique_ptr<emu::Machine> buildQ35(const BoardConfig& config, emu::CharSink& serial);

}  // namespace glassbox::devices::pc
