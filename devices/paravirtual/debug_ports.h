#pragma once

#include <array>

#include "emu/bus/device.h"
#include "emu/io/char_sink.h"

namespace glassbox::devices {

// Bochs's debug console: bytes written to it are output, and it reads as E9h.
class DebugConsole final : public emu::Device {
public:
    static constexpr u16 kUsualPort = 0xe9;

    explicit DebugConsole(emu::CharSink& output) : output_(output) {}

    std::span<const emu::Register> registers() const override {
        static const std::array kRegisters{
            emu::readWrite(0, "DATA", &DebugConsole::presence, &DebugConsole::put).wide(1)};
        return kRegisters;
    }

private:
    u32 presence() const { return 0xe9; }
    void put(u32 byte) { output_.put(byte); }

    emu::CharSink& output_;
};

// Where SeaBIOS writes its log, whether or not anyone listens. Answering keeps that out of the guest's
// errors.
class FirmwareLog final : public emu::Device {
public:
    void write(u64, unsigned, u64) override {}
};

// QEMU's isa-debug-exit: a write ends the run with the status (value << 1) | 1.
class DebugExit final : public emu::Device {
public:
    explicit DebugExit(std::function<void(u8 status)> exit) : exit_(std::move(exit)) {}

    void write(u64, unsigned, u64 value) override { exit_(value << 1 | 1); }

private:
    std::function<void(u8)> exit_;
};

}  // namespace glassbox::devices
