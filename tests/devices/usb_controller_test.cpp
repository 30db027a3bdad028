// Offsets and descriptors are those of UHCI 1.1, EHCI 1.0 and xHCI 1.0.

#include <map>

#include "devices/usb/ehci.h"
#include "devices/usb/uhci.h"
#include "devices/usb/xhci.h"
#include "tests/devices/usb_bench.h"

namespace glassbox::test {
namespace {

using Interface = usb::Card::Interface;

TEST_CASE_METHOD(ControllerBench, "UHCI leaves a queue at a short packet, even in a list that loops") {
    constexpr u32 kActive = 3 << 27 | 1 << 23, kDetectsShort = 1 << 29;
    usb::Uhci uhci{bus, clock};
    plug(uhci, Interface::Uhci);
    CHECK(uhci.read(0x10, 2) == 0x93);
    uhci.write(0x10, 2, 0x200);
    uhci.write(0x10, 2, 0x006);
    put(0x1000, {0x2002});
    put(0x2000, {0x2002, 0x3000});
    put(0x3000, {0x3024, kActive, 7 << 21 | 0x2d, 0x4000});
    put(0x3020, {0x3044, kActive | kDetectsShort, 63 << 21 | 0x69, 0x5000});
    put(0x3040, {1, kActive, 0x7ffU << 21 | 0xe1, 0});
    bus.copyToGuest(0x4000, setupPacket(0x8006, 0x0100, 0, 64));
    uhci.write(0x08, 4, 0x1000);
    uhci.write(0x04, 2, 8);
    uhci.write(0x00, 2, 1);

    wait(1ms);

    CHECK(wordAt(0x3024) == (3 << 27 | kDetectsShort | 17));
    CHECK(wordAt(0x2004) == 0x3024);
    CHECK(wordAt(0x3044) == kActive);
    CHECK(bytesAt(0x5000, 2) == Bytes{18, 1});
    CHECK(irq.level);
    CHECK(uhci.read(0x06, 2) == 1);
    uhci.write(0x02, 2, 1);
    CHECK_FALSE(irq.level);
}

TEST_CASE_METHOD(ControllerBench, "EHCI takes the alternate descriptor after a short packet") {
    usb::Ehci ehci{bus, clock};
    plug(ehci, Interface::Ehci);
    for (const auto& [offset, value] :
         {std::pair{0x60, 1}, {0x64, 0x100}, {0x64, 2}, {0x38, 0x2000}, {0x28, 0x21}}) {
        ehci.write(offset, 4, value);
    }
    CHECK(ehci.read(0x64, 4) == 0x1005);
    put(0x2000, {0x2002, 64 << 16 | 0xe000, 1 << 30, 0, 0x3000, 1});
    put(0x3000, {0x3040, 1, 8 << 16 | 0x280, 0x4000});
    put(0x3040, {1, 0x3080, 64 << 16 | 0x180, 0x5ffc, 0x8000});
    put(0x3080, {1, 1, 0x8080});
    bus.copyToGuest(0x4000, setupPacket(0x8006, 0x0100, 0, 64));
    ehci.write(0x20, 4, 0x61);

    wait(1ms);

    CHECK(wordAt(0x3048) == (1U << 31 | 46 << 16 | 0x1100));
    CHECK(wordAt(0x3088) == (1U << 31 | 0x8000));
    CHECK(bytesAt(0x8003, 1) == Bytes{64});
    CHECK(ehci.read(0x24, 4) == 0x8021);
    CHECK(ehci.read(0x2c, 4) == 8);
    CHECK(irq.level);
}

TEST_CASE_METHOD(ControllerBench,
                 "a port is its companion's until EHCI is configured, or when it is handed back") {
    usb::Ehci ehci{bus, clock};
    usb::Uhci uhci{bus, clock};
    const usb::Card other{bus, {1, 2, Interface::Uhci, 1}, uhci};
    uhci.accompany(ehci.ports().first(2));
    plug(ehci, Interface::Ehci);
    const auto connections = [&] { return std::pair{ehci.read(0x64, 4) % 2, uhci.read(0x10, 2) % 2}; };

    CHECK(ehci.read(0x04, 4) == 0x1206);
    CHECK(connections() == std::pair<u64, u64>{0, 1});
    ehci.write(0x60, 4, 1);
    CHECK(connections() == std::pair<u64, u64>{1, 0});
    uhci.write(0x00, 2, 8);
    ehci.write(0x64, 4, 0x2000);
    CHECK(uhci.read(0x02, 2) == 0x24);
    CHECK(connections() == std::pair<u64, u64>{0, 1});
}

// The keyboard is in slot 1, with its control ring at kControl and its reports' ring at kReports.
struct XhciBench : ControllerBench {
    static constexpr u32 kCommands = 0x2000, kEvents = 0x4000, kInput = 0x5000, kOutput = 0x6000,
                         kControl = 0x7000, kReports = 0x8000, kData = 0x9000, kEventCount = 16;
    using Event = std::array<u32, 3>;  // Its parameter, its status and its type.

    XhciBench() {
        plug(xhci, Interface::Xhci);
        put(0x1008, {kOutput});
        put(0x3000, {kEvents, 0, kEventCount});
        for (const auto& [offset, value] : std::initializer_list<std::pair<u32, u32>>{{0x58, kCommands | 1},
                                                                                      {0x70, 0x1000},
                                                                                      {0x1028, 1},
                                                                                      {0x1038, kEvents},
                                                                                      {0x1030, 0x3000},
                                                                                      {0x1020, 2},
                                                                                      {0x40, 5},
                                                                                      {0x440, 0x10}}) {
            xhci.write(offset, 4, value);
        }
        REQUIRE(take() == Event{1 << 24, 1 << 24, 34});
        REQUIRE(command(9, 0) == 1);
        put(kInput, {0, 3});
        put(kInput + 0x20, {1 << 27, 1 << 16});
        put(kInput + 0x40, {0, 64 << 16 | 4 << 3, kControl | 1});
        REQUIRE(command(11, kInput) == 1);
        REQUIRE(request(keyboard, 0x0009, 1));
        put(kInput, {0, 1 << 3});
        put(kInput + 0x80, {0, 8 << 16 | 7 << 3, kReports | 1});
        REQUIRE(command(12, kInput) == 1);
    }

    Event take() {
        const u64 at = kEvents + taken % kEventCount * 16;
        if (wordAt(at + 12) % 2 == taken / kEventCount % 2) {
            return {};
        }
        xhci.write(0x1020, 4, 3);
        xhci.write(0x1038, 4, (kEvents + ++taken % kEventCount * 16) | 8);
        return {wordAt(at), wordAt(at + 8), wordAt(at + 12) >> 10 & 0x3f};
    }
    void ring(u64 slot, u32 target) {
        xhci.write(0x2000 + 4 * slot, 4, target);
        wait(1ms);
    }
    void issue(u32 type, u32 parameter, u32 endpoint = 0) {
        put(kCommands + 16 * issued++, {parameter, 0, 0, 1 << 24 | endpoint << 16 | type << 10 | 1});
        ring(0, 0);
    }
    // Its completion code.
    u32 command(u32 type, u32 parameter, u32 endpoint = 0) {
        issue(type, parameter, endpoint);
        return take()[1] >> 24;
    }

    usb::Xhci xhci{bus, clock, 1, 0};
    u64 taken = 0, issued = 0;
};

TEST_CASE_METHOD(XhciBench, "an xHCI transfer waits for its device, across a link, and then interrupts") {
    CHECK(wordAt(kOutput + 12) == (3 << 27 | 1));
    put(kReports, {kData, 0, 2, 1 << 10 | 0x11});
    put(kReports + 16, {kReports + 0x100, 0, 0, 6 << 10 | 0x13});
    put(kReports + 0x100, {kData + 0x100, 0, 10, 1 << 10 | 0x14});
    put(kReports + 0x110, {0xabc, 0, 0, 7 << 10 | 0x20});
    put(kReports + 0x120, {0, 0, 0, 1});
    ring(1, 3);
    CHECK_FALSE(irq.level);

    pressA();
    wait(1ms);

    CHECK(irq.level);
    CHECK(bytesAt(kData + 0x100, 1) == Bytes{4});
    CHECK(take() == Event{kReports + 0x100, 13 << 24 | 4, 32});
    CHECK(irq.level);
    CHECK(take() == Event{0xabc, 13 << 24 | 8, 32});
    CHECK_FALSE(irq.level);
}

TEST_CASE_METHOD(XhciBench, "an xHCI endpoint halts at a stall, and goes on after a reset") {
    put(kControl, {0x0f00'0680, 5 << 16, 8, 2 << 10 | 0x41});
    put(kControl + 16, {kData, 0, 5, 1 << 16 | 3 << 10 | 1});
    put(kControl + 48, {0, 0, 0, 8 << 10 | 0x21});
    ring(1, 1);
    CHECK(take() == Event{kControl + 16, 6 << 24 | 5, 32});
    CHECK(wordAt(kOutput + 0x20) % 8 == 2);

    CHECK(command(16, (kControl + 48) | 1, 1) == 19);
    CHECK(command(14, 0, 1) == 1);
    CHECK(command(16, (kControl + 48) | 1, 1) == 1);
    ring(1, 1);
    CHECK(take() == Event{kControl + 48, 1 << 24, 32});
}

TEST_CASE_METHOD(XhciBench, "stopping an xHCI endpoint tells of the transfer that waits") {
    put(kReports, {kData, 0, 8, 1 << 10 | 0x21});
    ring(1, 3);
    issue(15, 0, 3);

    CHECK(take() == Event{kReports, 26 << 24 | 8, 32});
    CHECK(take()[1] == 1 << 24);
    CHECK(wordAt(kOutput + 0x68) == (kReports | 1));
}

TEST_CASE_METHOD(XhciBench, "xHCI says that its event ring is full, and loses no event") {
    constexpr unsigned kCount = 20;
    for (unsigned count = 0; count < kCount; ++count) {
        issue(23, 0);
    }
    std::map<u32, unsigned> codes;
    for (unsigned round = 0; round < 3; ++round) {
        for (Event event = take(); event[2] != 0; event = take()) {
            ++codes[event[1] >> 24];
        }
        wait(1ms);
    }
    CHECK(codes == std::map<u32, unsigned>{{1, kCount}, {21, 1}});
}

}  // namespace
}  // namespace glassbox::test
