// Offsets and layouts are those of the data sheets of the DP8390D and the RTL8139C+.

#include "devices/ne2000/card_ports.h"
#include "devices/rtl8139/controller.h"
#include "tests/devices/card_bench.h"

namespace glassbox::test {

namespace {

using devices::bigEndian;

// Its ring has the pages from 0x46 to 0x49.
struct Ne2000Bench : NetworkBench {
    static constexpr u64 kCommand = 0, kBoundary = 3, kCauses = 7, kData = 0x10;

    Ne2000Bench() {
        chip.connect(irq.line());
        chip.reset();
        set({{0xe, 0x49},
             {1, 0x46},
             {2, 0x4a},
             {kBoundary, 0x46},
             {0xc, 0x0c},
             {0xf, 3},
             {kCommand, 0x61},
             {7, 0x46}});
        ports.write(1, 4, 0x1200'5452);
        ports.write(5, 2, 0x5634);
        set({{kCommand, 0x22}});
    }
    void set(std::initializer_list<std::pair<u64, u64>> writes) {
        for (const auto& [port, value] : writes) {
            ports.write(port, 1, value);
        }
    }
    void startDma(u16 address, u16 bytes, u8 command) {
        set({{8, address & 0xff},
             {9, address >> 8},
             {0xa, bytes & 0xff},
             {0xb, bytes >> 8},
             {kCommand, command}});
    }
    Bytes fetch(u16 address, u16 count) {
        startDma(address, count, 0x0a);
        Bytes bytes;
        while (bytes.size() < count) {
            bytes.le(2, ports.read(kData, 2));
        }
        return bytes;
    }
    u64 currentPage() { return chip.peek(0x17, 1); }

    devices::ne2000::Dp8390 chip{{inputs, link, [] {}}, kAddress, false};
    devices::ne2000::CardPorts ports{chip};
};

struct Rtl8139Bench : NetworkBench {
    static constexpr u64 kCommand = 0x37, kRead = 0x38, kCauses = 0x3e, kPlus = 0xe0, kPoll = 0xd9;
    static constexpr u64 kRing = 0x1000, kBuffer = 0x1'0000;

    Rtl8139Bench() {
        card.connect(irq.line());
        card.reset();
        card.write(0x30, 4, kBuffer);
        card.write(0x44, 4, 0x0e);
        card.write(0x3c, 2, 5);
        card.write(kCommand, 1, 0x0c);
    }
    void describe(u64 index, u32 options, u64 buffer, u32 tag = 0) {
        bus.copyToGuest(kRing + 16 * index, Bytes{}.le(4, options).le(4, tag).le(8, buffer));
    }

    devices::rtl8139::Controller card{bus, clock, {inputs, link, [] {}}, kAddress};
};

}  // namespace

TEST_CASE_METHOD(Ne2000Bench, "an NE2000's PROM has each byte twice, and ends in the mark of a wide card") {
    const Bytes prom = fetch(0, 32);
    CHECK(bigEndian(prom, 0, 4) == 0x5252'5454);
    CHECK(bigEndian(prom, 28, 4) == 0x5757'5757);
    CHECK(ports.read(kCauses, 1) == 0x40);
    ports.read(0x1f, 1);
    CHECK((ports.read(kCauses, 1) == 0x80 && ports.read(kCommand, 1) == 0x21));
}

TEST_CASE_METHOD(Ne2000Bench, "an NE2000 sends what remote DMA has put into its RAM") {
    startDma(0x4000, 4, 0x12);
    ports.write(kData, 2, 0x0201);
    ports.write(kData, 2, 0x0403);
    set({{4, 0x40}, {5, 3}, {6, 0}, {kCommand, 0x26}});
    CHECK(sent == std::vector<Bytes>{Bytes{1, 2, 3}});
    CHECK((irq.level && ports.read(kCauses, 1) == 0x42 && ports.read(kCommand, 1) == 0x22));
}

TEST_CASE_METHOD(Ne2000Bench, "a frame waits for the NE2000's boundary to move, and wraps around the ring") {
    arrive(frameOf(600));
    CHECK(fetch(0x4600, 4) == Bytes{}.le(1, 1).le(1, 0x49).le(2, 604));
    arrive(frameOf(300));
    CHECK(currentPage() == 0x49);
    set({{kBoundary, 0x49}});
    CHECK(currentPage() == 0x47);
    CHECK(fetch(0x4904, 300) == frameOf(300));

    set({{kCauses, 1}});  // The driver has not heard of that frame yet.
    CHECK(irq.level);
    set({{kBoundary, 0x47}, {kCauses, 1}});
    CHECK(!irq.level);
}

// Drivers set bit 31 of the table for 01:00:5e:00:00:01, the group of all IPv4 hosts.
TEST_CASE_METHOD(Ne2000Bench, "an NE2000 takes only the frames of its station and its groups") {
    const Bytes toGroup = frameOf(60, Bytes{1, 0, 0x5e, 0, 0, 1});
    arrive(toGroup);
    arrive(frameOf(60, Bytes{2, 0, 0, 0, 0, 1}));
    CHECK(currentPage() == 0x46);
    set({{kCommand, 0x62}, {0xb, 0x80}});
    arrive(toGroup);
    CHECK(currentPage() == 0x47);
}

TEST_CASE_METHOD(Rtl8139Bench, "an RTL8139 sends from its four slots in turn") {
    bus.copyToGuest(kBuffer, Bytes{1, 2, 3});
    card.write(0x20, 8, kBuffer << 32 | kBuffer);
    card.write(0x14, 4, 3);
    CHECK(sent.empty());
    card.write(0x10, 4, 2);
    CHECK(sent == std::vector<Bytes>{Bytes{1, 2}, Bytes{1, 2, 3}});
    CHECK((irq.level && card.read(0x10, 4) == 0xa002 && card.read(0x60, 2) == 0x300f));
}

TEST_CASE_METHOD(Rtl8139Bench,
                 "a frame waits for room in an RTL8139's buffer, and wraps unless RCR says not to") {
    const bool runsPastEnd = GENERATE(false, true);
    card.write(0x44, 4, runsPastEnd ? 0x8e : 0x0e);
    CHECK(card.read(kCommand, 1) == 0x0d);
    for (unsigned count = 0; count < 6; ++count) {
        arrive(frameOf(1500));
    }
    CHECK((numberAt(kBuffer, 4) == (1504 << 16 | 0x4001) && card.read(0x3a, 2) == 5 * 1508));
    card.write(kRead, 2, 1508 - 16);
    CHECK(card.read(0x3a, 2) == 6 * 1508 - 8192);
    CHECK(numberAt(runsPastEnd ? kBuffer + 8192 : kBuffer, 1) == 0x77);
    CHECK(numberAt(runsPastEnd ? kBuffer : kBuffer + 8192, 1) != 0x77);
}

TEST_CASE_METHOD(Rtl8139Bench, "in C+ mode an RTL8139 finds a descriptor by itself, and checks checksums") {
    const bool isDamaged = GENERATE(false, true);
    Bytes frame = tcpFrame();
    frame.back() = isDamaged ? 1 : 0;
    card.write(kPlus, 2, 0x23);
    card.write(0xe4, 4, kRing);
    arrive(frame);
    describe(0, 0xc000'0600, kBuffer);
    wait(1ms);
    CHECK(numberAt(kRing, 4) == (0x7201'0040 | (isDamaged ? 0x2000 : 0)));
    CHECK((irq.level && bytesAt(kBuffer, frame.size()) == frame));
}

TEST_CASE_METHOD(Rtl8139Bench, "in C+ mode an RTL8139 computes checksums, adds tags and cuts segments") {
    Bytes frame = tcpFrame();
    frame[24] = frame[50] = 0x11;
    bus.copyToGuest(kBuffer, frame);
    bus.copyToGuest(2 * kBuffer, tcpFrame(250));
    card.write(kPlus, 2, 1);
    card.write(0x20, 4, kRing);
    describe(0, 0xb005'0000 | 54, kBuffer);
    describe(1, 0xb000'0000 | 54, kBuffer, 0x2'0500);
    describe(2, 0xf800'0000 | 100 << 16 | 304, 2 * kBuffer);
    card.write(kPoll, 1, 0x40);
    REQUIRE(sent.size() == 5);
    CHECK(sent[0] == tcpFrame());
    CHECK(bigEndian(sent[1], 12, 6) == 0x8100'0005'0800);
    CHECK((sent[3].size() == 154 && bigEndian(sent[3], 38, 4) == 100 && sent[3][47] == 0));
    CHECK((sent[4].size() == 104 && bigEndian(sent[4], 16, 2) == 90 && sent[4][47] == 8));
    CHECK(!bitSet(numberAt(kRing + 32, 4), 31));
}

TEST_CASE_METHOD(Rtl8139Bench, "an RTL8139's timer counts the cycles of the PCI clock") {
    card.write(0x54, 4, 1000);
    wait(29us);
    CHECK(card.read(kCauses, 2) == 0);
    wait(1us);
    CHECK((card.read(kCauses, 2) == 0x4000 && card.read(0x48, 4) == 1000));
}

}  // namespace glassbox::test
