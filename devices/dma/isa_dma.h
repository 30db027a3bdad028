#pragma once

#include <array>

#include "emu/bus/device.h"
#include "emu/bus/dma_port.h"

namespace glassbox::devices {

// One of the AT's two 8237A DMA controllers, with the page registers of its four channels. Requests come
// from devices alone, so there are no transfers from memory to memory.
class IsaDma final : public emu::Device {
public:
    static constexpr u32 kRegisterCount = 16;
    // The first controller has a register at each port and moves bytes. The second has one at every other
    // port, and moves words. Each has eight ports among the page registers.
    enum class Width : u8 { Byte, Word };
    static constexpr u32 kPageOffset = 2 * kRegisterCount, kPageCount = 8;

    struct Moved {
        u32 bytes = 0;
        bool isLast = false;  // The terminal count was reached.
    };

    IsaDma(emu::Bus& bus, Width width) : dma_(bus), shift_(width == Width::Word ? 1 : 0) {}

    // For a device: the channel's mode decides whether `data` goes to memory, or is filled from there.
    Moved transfer(unsigned channel, std::span<u8> data);

    u64 read(u64 offset, unsigned bytes) override;
    u64 peek(u64 offset, unsigned bytes) override;
    void write(u64 offset, unsigned bytes, u64 value) override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    enum Counter : u8 { kAddress, kCount };
    struct Channel {
        std::array<u16, 2> base{}, current{};  // By Counter.
        u16 mode = 0;
    };

    void clear();

    emu::DmaPort dma_;
    unsigned shift_;
    std::array<Channel, 4> channels_{};
    std::array<u8, kPageCount> pages_{};
    u8 command_ = 0, masks_ = 0, requests_ = 0, terminalCounts_ = 0;
    bool isAtHighByte_ = false;
};

}  // namespace glassbox::devices
