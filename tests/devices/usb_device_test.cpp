// Requests and reports are those of USB 2.0, HID 1.11 and the Bulk-Only Transport.

#include "devices/scsi/hard_disk.h"
#include "devices/usb/hub.h"
#include "devices/usb/storage.h"
#include "tests/devices/usb_bench.h"

namespace glassbox::test {
namespace {

using namespace devices;
using usb::Handshake, usb::Token;

struct DeviceBench : Bench {
    void configure(usb::Device& device) {
        device.plugInto(port);
        device.reset();
        REQUIRE(request(device, 0x0009, 1));
    }
    // Empty if it has nothing to send.
    static Bytes poll(usb::Device& device, u64 room = 8) {
        Bytes data(room);
        data.resize(device.transact(Token::In, 1, data).bytes);
        return data;
    }

    usb::Port port{.fastest = usb::Speed::High};
};

TEST_CASE_METHOD(DeviceBench,
                 "a USB device takes its address in the status stage, and stalls what it lacks") {
    usb::Keyboard keyboard{clock, inputs, {"1"}};
    configure(keyboard);
    Bytes setup = setupPacket(0x0005, 7);
    keyboard.transact(Token::Setup, 0, setup);
    CHECK(keyboard.find(7) == nullptr);
    keyboard.transact(Token::In, 0, {});
    CHECK(keyboard.find(7) == &keyboard);

    CHECK_FALSE(request(keyboard, 0x8006, 0x0f00, 0, 5));
    CHECK(request(keyboard, 0x8006, 0x0100, 0, 8) == Bytes{18, 1, 0, 2, 0, 0, 0, 64});
    CHECK(request(keyboard, 0x8006, 0x0200, 0, 255).value_or(Bytes{}).size() == 9 + 9 + 9 + 7);

    REQUIRE(request(keyboard, 0x0203, 0, 0x81));
    CHECK(keyboard.transact(Token::In, 1, {}).handshake == Handshake::Stall);
    REQUIRE(request(keyboard, 0x0201, 0, 0x81));
    CHECK(keyboard.transact(Token::In, 1, {}).handshake == Handshake::Nak);
}

TEST_CASE_METHOD(DeviceBench, "a USB keyboard reports each change, and repeats itself at its idle rate") {
    usb::Keyboard keyboard{clock, inputs, {"1"}};
    configure(keyboard);
    inputs.push(emu::channel::kKeyboard, Bytes{0x12, 0xe0, 0x75, 0xe0, 0x75, 0xf0, 0x12});

    CHECK(poll(keyboard) == Bytes{2}.zeros(7));
    CHECK(poll(keyboard) == Bytes{2, 0, 0x52}.zeros(5));
    CHECK(poll(keyboard) == Bytes{0, 0, 0x52}.zeros(5));
    CHECK(poll(keyboard).empty());

    REQUIRE(request(keyboard, 0x210a, 0x0200));
    wait(8ms);
    CHECK(poll(keyboard) == Bytes{0, 0, 0x52}.zeros(5));

    inputs.push(emu::channel::kKeyboard, Bytes{0x1c, 0x32, 0x21, 0x23, 0x24, 0x2b});
    for (unsigned count = 0; count < 5; ++count) {
        poll(keyboard);
    }
    CHECK(poll(keyboard) == Bytes{0, 0, 1, 1, 1, 1, 1, 1});
}

TEST_CASE_METHOD(DeviceBench, "a USB mouse adds movements up to a click, and a tablet tells its place") {
    usb::Pointer mouse{clock, inputs, {"1"}, false}, tablet{clock, inputs, {"2"}, true};
    configure(mouse);
    configure(tablet);
    inputs.push(emu::channel::kMouse, Bytes{0, 100, 1, 0, 0, 20, 2, 1, 0, 20, 0, 0, 1, 0, 0, 0});
    inputs.push(emu::channel::kPointer, Bytes{2, 0, 0x34, 0x12, 0xff, 0x7f});

    CHECK(poll(mouse) == Bytes{0, 120, 0xfd, 0xff});
    CHECK(poll(mouse) == Bytes{0, 20, 0, 0});
    CHECK(poll(mouse) == Bytes{1, 0, 0, 0});
    CHECK(poll(tablet) == Bytes{2, 0x34, 0x12, 0xff, 0x7f, 0});
}

TEST_CASE_METHOD(DeviceBench, "a USB hub tells of a device, and passes traffic on once its port is reset") {
    usb::Hub hub{"1"};
    usb::Keyboard keyboard{clock, inputs, {"2"}};
    keyboard.plugInto(hub.ports()[2]);
    configure(hub);
    REQUIRE(request(hub, 0x0005, 1));
    CHECK(poll(hub) == Bytes{1 << 3, 0});
    CHECK(hub.find(0) == nullptr);

    REQUIRE(request(hub, 0x2301, 16, 3));
    CHECK(poll(hub).empty());
    REQUIRE(request(hub, 0x2303, 4, 3));
    CHECK(request(hub, 0xa300, 0, 3, 4) == Bytes{0x03, 0x01, 0x10, 0x00});
    CHECK(hub.find(0) == &keyboard);
    CHECK_FALSE(request(hub, 0xa300, 0, 9, 4));
}

struct StorageBench : DeviceBench {
    StorageBench() {
        unit.reset();
        configure(storage);
    }
    Handshake send(Bytes data) { return storage.transact(Token::Out, 2, data).handshake; }
    void command(u32 bytes, bool isIn, const Bytes& packet) {
        send(Bytes{}
                 .text("USBC")
                 .le(4, 77)
                 .le(4, bytes)
                 .le(2, isIn ? 0x80 : 0)
                 .le(1, packet.size())
                 .add(packet)
                 .align(31));
    }
    static Bytes status(u32 residue, u8 code) {
        return Bytes{}.text("USBS").le(4, 77).le(4, residue).le(1, code);
    }

    std::shared_ptr<MemoryDisk> disk = std::make_shared<MemoryDisk>();
    scsi::Unit unit{[this](scsi::Link& link) {
        return std::make_unique<scsi::HardDisk>(link, BlockStore{disk, false}, "");
    }};
    usb::Storage storage{unit, "1"};
};

TEST_CASE_METHOD(StorageBench, "USB storage pads a short reply, and tells the residue") {
    CHECK(poll(storage, 13).empty());
    command(12, true, {0x25});
    CHECK(poll(storage, 512) == Bytes{}.be(4, 255).be(4, 512).zeros(4));
    CHECK(poll(storage, 512) == status(4, 0));

    command(0, false, {0xff});
    CHECK(poll(storage, 13) == status(0, 1));
}

TEST_CASE_METHOD(StorageBench, "USB storage writes nothing if the host sends less than the command needs") {
    command(512, false, Bytes{0x2a, 0}.be(4, 1).be(3, 2));
    CHECK(send(Bytes(512, 0xaa)) == Handshake::Ack);
    CHECK(poll(storage, 13) == status(512, 2));
    CHECK(disk->contents[512] == 1);
}

TEST_CASE_METHOD(StorageBench, "USB storage stalls after an invalid command until it is reset") {
    CHECK(send(Bytes(31)) == Handshake::Stall);
    REQUIRE(request(storage, 0x0201, 0, 0x02));
    CHECK(send(Bytes(31)) == Handshake::Stall);

    REQUIRE(request(storage, 0x21ff));
    REQUIRE(request(storage, 0x0201, 0, 0x81));
    REQUIRE(request(storage, 0x0201, 0, 0x02));
    command(0, false, {0x00});
    CHECK(poll(storage, 13) == status(0, 0));
}

}  // namespace
}  // namespace glassbox::test
