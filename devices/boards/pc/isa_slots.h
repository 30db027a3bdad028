#pragma once

#include <array>

#include "devices/models/isa_bus.h"

namespace glassbox::devices::pc {

// Gives the cards that the user adds their ports, IRQs and DMA channels.
class IsaSlots final : public IsaBus {
public:
    IsaSlots(emu::Ports& ports, std::function<emu::IrqLine(unsigned)> irq)
        : ports_(ports), irq_(std::move(irq)) {}

    void connect(IsaDma& bytes, IsaDma& words) { dma_ = {&bytes, &words}; }

    void claimPorts(const emu::Ports::Window& window) override;
    emu::IrqLine claimIrq(unsigned number) override;
    DmaChannel claimDma(unsigned number) override;

private:
    emu::Ports& ports_;
    std::function<emu::IrqLine(unsigned)> irq_;
    std::array<IsaDma*, 2> dma_{};
};

}  // namespace glassbox::devices::pc
