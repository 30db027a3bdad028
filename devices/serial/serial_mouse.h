#pragma once

#include "emu/bus/device.h"
#include "emu/io/input_queue.h"

namespace glassbox::devices {

// Microsoft's serial mouse, with Logitech's third button. It draws its power from the port's DTR and RTS.
class SerialMouse final : public emu::Device {
public:
    explicit SerialMouse(emu::InputQueue& inputs);

    // What its UART reads from, in the first serial channel.
    emu::InputQueue& line() { return line_; }
    void setPower(bool isOn);

    std::vector<emu::Table> decoded() const override;
    void reset() override { setPower(false); }
    void visitState(emu::StateVisitor& v) override;

    // Mice share the host's one. Each hands the events on to the next, until one has power.
    void setNext(SerialMouse* next) { next_ = next; }

private:
    void report(std::span<const u8> event);

    emu::InputQueue line_;
    SerialMouse* next_ = nullptr;
    bool hasPower_ = false, wasMiddleDown_ = false;
};

}  // namespace glassbox::devices
