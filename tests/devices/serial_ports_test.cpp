#include "devices/serial/serial_mouse.h"
#include "devices/virtio/console.h"
#include "tests/devices/virtio_bench.h"

namespace glassbox::test {

TEST_CASE_METHOD(Bench,
                 "a serial mouse names itself when it gets power, and then sends Microsoft's packets") {
    devices::SerialMouse mouse{inputs};
    const auto sentBytes = [&] { return mouse.line().take(emu::channel::kSerial[0], 16); };
    inputs.push(emu::channel::kMouse, Bytes{1, 1, 1, 0});
    mouse.setPower(true);
    CHECK(sentBytes() == Bytes{'M', '3'});
    inputs.push(emu::channel::kMouse, Bytes{1, 65, 1, 0});  // The left button, right and up.
    CHECK(sentBytes() == Bytes{0x6d, 0x01, 0x3f});
    inputs.push(emu::channel::kMouse, Bytes{4, 0, 0, 0, 0, 0, 0, 0});
    CHECK(sentBytes() == Bytes{0x40, 0, 0, 0x20, 0x40, 0, 0, 0});
}

// VIRTIO 1.1, 5.3.6.2
TEST_CASE_METHOD(VirtioBench, "virtio-serial tells of its ports, and holds input until one is open") {
    const devices::virtio::ConsolePort port{.number = 2, .name = "log"};
    devices::virtio::Console console{bus, inputs, {.hasFirstPort = false, .furtherPorts = {port}}};
    const auto message = [](u32 number, u16 event) { return Bytes{}.le(4, number).le(2, event).le(2, 1); };
    u16 told = 0;
    const auto tell = [&](const Bytes& words) {  // Through a second queue, whose one descriptor serves again.
        bus.copyToGuest(0x6000, Bytes{}.le(8, 0x6100).le(4, words.size()).le(4, 0));
        bus.copyToGuest(0x6100, words);
        bus.copyToGuest(0x6042, Bytes{}.le(2, ++told));
        set({{0x30, 3},
             {kQueueSize, 4},
             {0x80, 0x6000},
             {0x90, 0x6040},
             {0xa0, 0x7000},
             {0x44, 1},
             {kNotify, 3}});
    };
    SECTION("its messages") {
        start(console, 2);
        CHECK(get(kConfiguration + 4) == 3);
        tell(message(0, 0));
        CHECK(exchange({}, 64) == message(2, 1));
        tell(message(2, 3));
        CHECK(exchange({}, 64) == message(2, 6));
        CHECK(exchange({}, 64) == message(2, 7).text("log"));
    }
    SECTION("its input") {
        start(console, 6);
        inputs.push(port.channel(), Bytes{7});
        submit({}, 4);
        CHECK(!isAnswered());
        tell(message(2, 6));
        CHECK(reply() == Bytes{7});
    }
}

}  // namespace glassbox::test
