#pragma once

#include "devices/ps2/keyboard.h"
#include "devices/ps2/mouse.h"
#include "emu/bus/device.h"
#include "emu/bus/irq_line.h"

namespace glassbox::devices {

// The PS/2 keyboard controller, with a keyboard and a mouse plugged in.
class I8042 final : public emu::Device {
public:
    static constexpr u32 kCommandOffset = 4;

    struct Wiring {
        emu::IrqLine keyboardIrq, mouseIrq, a20;
        std::function<void()> resetSystem;
    };

    I8042(emu::InputQueue& inputs, Wiring wiring, u32 boardRevision);

    std::span<const emu::Register> registers() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    enum class Source : u8 { None, Keyboard, Mouse };
    struct State {
        std::array<u8, 32> ram{0x03};  // The first is the configuration byte.
        u8 output = 0;
        Source source = Source::None;  // Of the output that is not read yet.
        u8 command = 0;                // That waits for its parameter, or goes on until the next.
        u8 outputPort = 0xcf;
        u8 wasCommandLast = 0;
        ScanCodeTranslator translator;
    };

    u8& config() { return state_.ram[0]; }
    u32 data() const { return state_.output; }
    u32 status() const;
    void finishRead();
    void writeData(u32 value);
    void writeCommand(u32 command);
    void setOutputPort(u8 value);
    void present(u8 byte, Source source = Source::Keyboard);
    void refill();
    void driveLines();

    Wiring wiring_;
    const bool isRevision2_;
    Keyboard keyboard_;
    Mouse mouse_;
    State state_;
};

}  // namespace glassbox::devices
