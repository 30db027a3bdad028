#pragma once

#include "devices/ne2000/dp8390.h"

namespace glassbox::devices::ne2000 {

// The card's 32 ports: the selected page of the controller's registers, the data port and the reset port.
class CardPorts final : public emu::Device {
public:
    static constexpr u32 kData = 0x10, kReset = 0x18, kCount = 0x20;

    explicit CardPorts(Dp8390& controller) : controller_(controller) {}

    u64 peek(u64 offset, unsigned bytes) override { return load(offset, bytes, false); }
    u64 read(u64 offset, unsigned bytes) override { return load(offset, bytes, true); }
    void write(u64 offset, unsigned bytes, u64 value) override {
        if (offset >= kReset) {
            controller_.restart();
        } else if (offset >= kData) {
            controller_.writeData(std::min(bytes, 4U), value);
        }
        for (u64 port = offset; port < std::min<u64>(offset + bytes, kData); ++port, value >>= 8) {
            controller_.write(controller_.placeOf(port), 1, value & 0xff);
        }
    }

private:
    u64 load(u64 offset, unsigned bytes, bool hasEffects) {
        if (offset >= kReset) {
            if (hasEffects) {
                controller_.restart();
            }
            return 0;
        }
        if (offset >= kData) {
            bytes = std::min(bytes, 4U);
            return hasEffects ? controller_.readData(bytes) : controller_.peekData(bytes);
        }
        u64 value = 0;
        for (u64 port = offset; port < std::min<u64>(offset + bytes, kData); ++port) {
            const u32 place = controller_.placeOf(port);
            value |= (hasEffects ? controller_.read(place, 1) : controller_.peek(place, 1))
                     << 8 * (port - offset);
        }
        return value;
    }

    Dp8390& controller_;
};

}  // namespace glassbox::devices::ne2000
