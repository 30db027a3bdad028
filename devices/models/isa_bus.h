#pragma once

#include "emu/bus/irq_line.h"
#include "emu/bus/ports.h"

namespace glassbox::devices {

class IsaDma;

// The slots of a PC's ISA bus. Each method throws InputError, with the cause alone, if what a card asks for
// is not to be had.
class IsaBus {
public:
    struct DmaChannel {
        IsaDma& controller;
        unsigned index;  // From 0 to 3, within that controller.
    };

    virtual ~IsaBus() = default;

    // No other device may have any of the ports.
    virtual void claimPorts(const emu::Ports::Window& window) = 0;
    virtual emu::IrqLine claimIrq(unsigned number) = 0;
    // Channels 0 to 3 move bytes, and 5 to 7 move words.
    virtual DmaChannel claimDma(unsigned number) = 0;
};

}  // namespace glassbox::devices
