#pragma once

#include "devices/usb/controller.h"
#include "devices/usb/hid.h"
#include "tests/devices/pc_bench.h"

namespace glassbox::test {

namespace usb = devices::usb;

inline Bytes setupPacket(u16 kind, u16 value = 0, u16 index = 0, u16 length = 0) {
    return Bytes{}.be(2, kind).le(2, value).le(2, index).le(2, length);
}

// A whole control transfer, with no controller in between. Empty if it stalls.
inline std::optional<Bytes> request(usb::Device& device, u16 kind, u16 value = 0, u16 index = 0,
                                    u16 length = 0) {
    Bytes setup = setupPacket(kind, value, index, length), data(length);
    device.transact(usb::Token::Setup, 0, setup);
    const usb::Result result = device.transact(usb::Token::In, 0, data);
    data.resize(result.bytes);
    return result.handshake == usb::Handshake::Ack ? std::optional{data} : std::nullopt;
}

// A controller with a keyboard in its first port.
struct ControllerBench : BusBench {
    void plug(usb::Controller& controller, usb::Card::Interface interface) {
        card.emplace(bus, usb::Card::Chip{1, 2, interface, 1}, controller);
        card->connectInterrupt(irq.line());
        keyboard.plugInto(controller.ports()[0]);
        card->reset();
        controller.reset();
        keyboard.reset();
        card->write(4, 2, 7);
    }
    void put(u64 address, std::initializer_list<u32> words) {
        Bytes bytes;
        for (const u32 word : words) {
            bytes.le(4, word);
        }
        bus.copyToGuest(address, bytes);
    }
    u32 wordAt(u64 address) const { return devices::littleEndian(bytesAt(address, 4), 0, 4); }
    void pressA() { inputs.push(emu::channel::kKeyboard, Bytes{0x1c}); }

    usb::Keyboard keyboard{clock, inputs, {"1"}};
    std::optional<usb::Card> card;
};

}  // namespace glassbox::test
