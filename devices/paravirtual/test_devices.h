#pragma once

#include <array>

#include "devices/pci/pci_function.h"
#include "emu/bus/irq_line.h"
#include "emu/io/char_sink.h"

// QEMU's devices for test programs, which kvm-unit-tests uses.
namespace glassbox::devices {

// The ports of pc-testdev: a word that reads back, and a switch for each interrupt line.
class PcTestPorts final : public emu::Device {
public:
    static constexpr u32 kFirstPort = 0xe0, kPortCount = 12;
    static constexpr u32 kFirstLinePort = 0x2000, kLineCount = 24, kLineOffset = 0x10;

    explicit PcTestPorts(std::array<emu::IrqLine, kLineCount> lines) : lines_(std::move(lines)) {}

    std::span<const emu::Register> registers() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override { v("data", data_)("levels", levels_); }

private:
    void flushPage(u32 /*address*/) {}  // Under a hypervisor, this drops the host's mapping of the page.
    u32 level(unsigned line) const { return bitField(levels_, line, 1); }
    void setLevel(unsigned line, u32 value);

    std::array<emu::IrqLine, kLineCount> lines_;
    u32 data_ = 0, levels_ = 0;
};

// The memory of pc-testdev, which keeps what is written but is a device and not RAM.
class PcTestMemory final : public emu::Device {
public:
    static constexpr u64 kBase = 0xff00'0000, kBytes = 64 << 10;

    u64 read(u64 offset, unsigned bytes) override { return peek(offset, bytes); }
    u64 peek(u64 offset, unsigned bytes) override;
    void write(u64 offset, unsigned bytes, u64 value) override;
    bool takesDma() const override { return true; }
    void visitState(emu::StateVisitor& v) override { v("contents", contents_); }

private:
    std::array<u8, kBytes> contents_{};
};

// One BAR of pci-testdev. The guest picks a test, reads which write it asks for, and sees such writes
// counted.
class PciTestBar final : public emu::Device {
public:
    std::span<const emu::Register> registers() const override;
    void write(u64 offset, unsigned bytes, u64 value) override;
    void reset() override { test_ = count_ = 0; }
    void visitState(emu::StateVisitor& v) override { v("test", test_)("count", count_); }

private:
    void restart() { count_ = 0; }
    u32 width() const;
    u32 data() const;
    u32 nameLetter(unsigned index) const;

    u32 test_ = 0, count_ = 0;
};

class PciTestDevice final : public PciFunction {
public:
    PciTestDevice(emu::Bus& bus, PciTestBar& memory, PciTestBar& ports);
};

// The testdev chardev: a decimal number and then "q" ends the run with the status (number << 1) | 1.
class ExitChardev final : public emu::Device, public emu::CharSink {
public:
    explicit ExitChardev(std::function<void(u8 status)> exit) : exit_(std::move(exit)) {}

    void put(u8 byte) override;
    void reset() override { number_ = 0; }
    void visitState(emu::StateVisitor& v) override { v("number", number_); }

private:
    std::function<void(u8)> exit_;
    u32 number_ = 0;
};

}  // namespace glassbox::devices
