#pragma once

#include "emu/base/clock.h"
#include "emu/bus/device.h"
#include "emu/bus/irq_line.h"
#include "emu/io/char_sink.h"
#include "emu/io/input_queue.h"

namespace glassbox::devices {

// The PC16550D UART. It transmits at once, and OUT2 does not gate its interrupt, as guests written for QEMU
// expect. The other end of the line never loses a byte, and paces itself as that of the Pl011 does.
class Uart16550 final : public emu::Device {
public:
    static constexpr u32 kPortCount = 8;

    Uart16550(emu::Clock& clock, emu::InputQueue& inputs, emu::CharSink& output, emu::IrqLine irq,
              emu::Channel channel = emu::channel::kSerial[0]);

    // While it is held, the other end sends nothing.
    void holdInput(bool isHeld);
    bool isInterrupting() const;
    // It is high while both DTR and RTS are.
    void connectPower(emu::IrqLine line) { power_ = std::move(line); }

    std::span<const emu::Register> registers() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    bool selectsDivisor() const { return bitSet(lineControl_, 7); }
    bool isLoopedBack() const { return bitSet(modemControl_, 4); }
    bool hasFifos() const { return bitSet(fifoControl_, 0); }
    std::size_t depth() const { return hasFifos() ? 16 : 1; }
    u32 cause() const;
    u32 modemInputs() const;

    u32 data() const;
    u32 interruptEnable() const { return selectsDivisor() ? divisor_ >> 8 : enabled_; }
    u32 identification() const { return cause() | (hasFifos() ? 0xc0 : 0); }
    u32 lineStatus() const;
    u32 modemStatus() const { return modemInputs() | modemChanges_; }

    void setData(u32 byte);
    void setInterruptEnable(u32 value);
    void setFifoControl(u32 value);
    void setModemControl(u32 value);
    void consume();
    void acknowledgeTransmit();
    void clearOverrun();
    void clearModemChanges();

    void receive();
    void restartLine();
    void driveLine();

    emu::Clock& clock_;
    emu::InputQueue& inputs_;
    const emu::Channel channel_;
    emu::CharSink& output_;
    emu::IrqLine irq_, power_;
    emu::Timer pause_;  // Nothing arrives while it runs.
    std::vector<u8> received_;
    u32 burst_ = 0;  // Bytes read since the FIFO was last empty.
    u32 divisor_ = 0, enabled_ = 0, fifoControl_ = 0, lineControl_ = 0, modemControl_ = 0;
    u32 modemChanges_ = 0, scratch_ = 0;
    bool hasOverrun_ = false, wantsData_ = false, isHeld_ = false;
};

}  // namespace glassbox::devices
