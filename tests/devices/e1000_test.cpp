// Offsets and layouts are those of Intel's 8254x Software Developer's Manual.

#include "devices/e1000/controller.h"
#include "tests/devices/pc_bench.h"

namespace glassbox::test {

namespace {

using devices::bigEndian;

constexpr emu::MacAddress kAddress{0x52, 0x54, 0x00, 0x12, 0x34, 0x56};
constexpr u64 kControl = 0, kEeprom = 0x10, kPhy = 0x20, kCauses = 0xc0, kEnabled = 0xd0,
              kReceiveControl = 0x100;
constexpr u64 kReceiveHead = 0x2810, kReceiveTail = 0x2818, kSendHead = 0x3810, kSendTail = 0x3818;
constexpr u64 kReceiveRing = 0x1000, kSendRing = 0x2000, kReceiveBuffers = 0x1'0000, kSendBuffer = 0x4'0000;
constexpr u32 kReceives = 2, kTakesBroadcasts = 1 << 15, kStripsCrc = 1 << 26;

// A driver with rings of eight descriptors.
struct CardBench : BusBench, emu::FrameSink {
    CardBench() {
        card.connect(irq.line());
        card.reset();
        for (u64 index = 0; index < 8; ++index) {
            bus.copyToGuest(kReceiveRing + 16 * index, Bytes{}.le(8, kReceiveBuffers + 0x1000 * index));
        }
        set({{0x2800, kReceiveRing}, {0x2808, 128}, {0x3800, kSendRing}, {0x3808, 128}, {0x400, 2}});
        set({{kReceiveControl, kReceives | kStripsCrc}, {kReceiveTail, 7}});
    }

    void send(std::span<const u8> frame) override { sent.emplace_back(frame.begin(), frame.end()); }
    u32 get(u64 offset) { return card.read(offset, 4); }
    void set(std::initializer_list<std::pair<u64, u64>> writes) {
        for (const auto& [offset, value] : writes) {
            card.write(offset, 4, value);
        }
    }
    void queue(const Bytes& descriptor) {
        bus.copyToGuest(kSendRing + 16 * u64{get(kSendTail)}, descriptor);
        set({{kSendTail, (get(kSendTail) + 1) % 8}});
    }
    // Whether the card stores it.
    bool offer(const Bytes& frame) {
        const u32 before = get(kReceiveHead);
        inputs.pushPacket(emu::channel::kNetwork[0], frame);
        return get(kReceiveHead) != before;
    }

    std::vector<Bytes> sent;
    devices::e1000::Controller card{bus, clock, inputs, emu::NetworkLink{this}, kAddress, [] {}, 3};
};

Bytes frameTo(std::span<const u8> destination, std::size_t bytes = 60) {
    return Bytes{}.add(destination).text("", bytes - 6, 0x77);
}

// RFC 1071: with its checksum in place, it sums to all ones.
u32 onesSum(std::span<const u8> bytes, u32 sum = 0) {
    for (std::size_t at = 0; at < bytes.size(); at += 2) {
        sum += bigEndian(bytes, at, 2);
        sum = (sum & 0xffff) + (sum >> 16);
    }
    return sum;
}

}  // namespace

// 3.2.6: the ring is empty only when the head equals the tail.
TEST_CASE_METHOD(CardBench, "A receive tail beyond the e1000's ring never stops its head") {
    set({{kReceiveTail, GENERATE(8, 9, 0xffff)}});
    for (unsigned frame = 0; frame < 20; ++frame) {
        CHECK(offer(frameTo(kAddress)));
    }
    CHECK(get(kReceiveHead) == 4);
    bus.copyToGuest(kReceiveRing, Bytes(128));  // Descriptors with no buffers get one lap.
    offer(frameTo(kAddress));
    CHECK(bytesAt(kReceiveRing + 12, 1) == Bytes{5});
    CHECK(get(kReceiveHead) == 4);
}

TEST_CASE_METHOD(CardBench, "The e1000's EEPROM reads alike by EERD and bit by bit, and sums to BABAh") {
    u16 sum = 0;
    for (u32 index = 0; index < 64; ++index) {
        u32 shifted = 0;
        for (int bit = 8; bit >= -16; --bit) {
            const u32 pins = 2 | (bit >= 0 && bitSet(0x180 | index, bit) ? 4 : 0);
            set({{kEeprom, pins}, {kEeprom, pins | 1}});
            shifted = shifted << 1 | bitField(get(kEeprom), 3, 1);
        }
        set({{kEeprom, 0}, {0x14, index << 8 | 1}});
        CHECK(get(0x14) == ((shifted & 0xffff) << 16 | index << 8 | 0x10));
        CHECK_FALSE(bitSet(shifted, 16));
        sum += shifted;
    }
    CHECK(sum == 0xbaba);
    CHECK(get(0x5400) == 0x1200'5452);
    CHECK(get(0x5404) == 0x8000'5634);
}

TEST_CASE_METHOD(CardBench, "The e1000's PHY answers at address 1 only") {
    set({{kPhy, 0x0822'0000}});
    CHECK(get(kPhy) == 0x1822'0141);
    set({{kPhy, 0x0842'0000}});
    CHECK(bitSet(get(kPhy), 30));
}

TEST_CASE_METHOD(CardBench, "The e1000 interrupts while an enabled cause is unread") {
    offer(frameTo(kAddress));
    CHECK_FALSE(irq.level);
    set({{kEnabled, 0x80}});
    CHECK(irq.level);
    CHECK(card.peek(kCauses, 4) == 0x80);
    CHECK(get(kCauses) == 0x80);
    CHECK_FALSE(irq.level);
    CHECK(get(0x4074) == 1);
    CHECK(get(0x4074) == 0);
}

TEST_CASE_METHOD(CardBench, "The e1000 filters by address") {
    const Bytes everyone(6, 0xff), group{0x01, 0x00, 0x5e, 0x00, 0x9a, 0xbc}, stranger{2, 0, 0, 0, 0, 1};
    for (const Bytes& destination : {everyone, group, stranger}) {
        CHECK_FALSE(offer(frameTo(destination)));
    }
    set({{kReceiveControl, kReceives | kTakesBroadcasts}, {0x5200 + 4 * (0xbc9 / 32), 1 << 0xbc9 % 32}});
    CHECK(offer(frameTo(everyone)));
    CHECK(offer(frameTo(group)));
    CHECK_FALSE(offer(frameTo(stranger)));
    CHECK_FALSE(offer(frameTo(kAddress, 1519)));
}

TEST_CASE_METHOD(CardBench, "A frame spreads over small buffers, and waits for them") {
    const Bytes frame = frameTo(kAddress, 300);
    set({{kReceiveControl, kReceives | 3 << 16}, {kReceiveTail, 1}});
    offer(frame);
    CHECK(bytesAt(kReceiveRing + 8, 5) == Bytes{0, 1, 0, 0, 0x05});
    CHECK(bytesAt(kReceiveRing + 28, 1) == Bytes{0});
    set({{kReceiveTail, 2}});
    CHECK(bytesAt(kReceiveRing + 24, 5) == Bytes{44 + 4, 0, 0, 0, 0x07});
    CHECK(bytesAt(kReceiveBuffers, 256).add(bytesAt(kReceiveBuffers + 0x1000, 44)) == frame);
}

TEST_CASE_METHOD(CardBench, "A VLAN tag goes in on the way out, and into the descriptor on the way in") {
    bus.copyToGuest(kSendBuffer, frameTo(kAddress));
    set({{kControl, 1 << 30}});
    queue(Bytes{}.le(8, kSendBuffer).le(3, 20).le(1, 0).le(4, 0));
    queue(Bytes{}.le(8, kSendBuffer + 20).le(3, 40).le(1, 0x49).le(2, 0).le(2, 0x0123));
    REQUIRE(sent.size() == 1);
    CHECK(bigEndian(sent[0], 12, 4) == 0x8100'0123);
    CHECK(bytesAt(kSendRing + 28, 1) == Bytes{1});
    offer(sent[0]);
    CHECK(bytesAt(kReceiveRing + 8, 8) == Bytes{60, 0, 0, 0, 0x0f, 0, 0x23, 0x01});
    CHECK(bytesAt(kReceiveBuffers, 60) == frameTo(kAddress));
}

TEST_CASE_METHOD(CardBench, "The e1000 cuts a TCP packet into segments with right headers") {
    constexpr u32 kAddressesAndProtocol = 0x0a00 + 0x020f + 0x0a00 + 0x0202 + 6;
    Bytes packet = frameTo(kAddress, 12).be(2, 0x0800);
    packet.be(4, 0x4500'0000).be(4, 0x0010'4000).be(4, 0x4006'0000).be(4, 0x0a00'020f).be(4, 0x0a00'0202);
    packet.be(4, 0x1234'0050)
        .be(4, 0xffff'ffc0)
        .be(4, 1)
        .be(4, 0x5019'1000)
        .be(2, kAddressesAndProtocol)
        .be(2, 0);
    packet.text("", 251, 0xa5);
    bus.copyToGuest(kSendBuffer, packet);
    queue(Bytes{14, 24, 33, 0, 34, 50, 0, 0}.le(3, 251).le(1, 0x27).le(1, 0).le(1, 54).le(2, 100));
    queue(Bytes{}.le(8, kSendBuffer).le(3, packet.size() | 1 << 20).le(1, 0x25).le(1, 0).le(3, 3));
    REQUIRE(sent.size() == 3);
    for (u32 index = 0; index < 3; ++index) {
        const std::span<const u8> frame = sent[index];
        const u32 payload = index == 2 ? 51 : 100;
        CHECK(frame.size() == 54 + payload);
        CHECK(bigEndian(frame, 16, 4) == ((40 + payload) << 16 | (0x10 + index)));
        CHECK(bigEndian(frame, 38, 4) == 0xffff'ffc0 + 100 * index);
        CHECK(frame[47] == (index == 2 ? 0x19 : 0x10));
        CHECK(onesSum(frame.subspan(14, 20)) == 0xffff);
        CHECK(onesSum(frame.subspan(34), kAddressesAndProtocol + 20 + payload) == 0xffff);
    }
}

TEST_CASE_METHOD(CardBench, "Wild descriptors and rings do the e1000 no harm") {
    queue(Bytes(8, 0xff).le(3, 0).le(1, 0x27).le(4, 0x0001'0000));
    queue(Bytes{}.le(8, ~u64{0}).le(3, 0x1f'ffff).le(1, 0x25).le(4, 0x0300));
    CHECK(sent.empty());
    queue(Bytes{}.le(8, kSendBuffer).le(3, 2 | 1 << 20).le(1, 0x25).le(4, 0x0300));
    CHECK(sent == std::vector{Bytes{0}, Bytes{0}});
    set({{kSendHead, 0xffff}, {kSendTail, 1}, {0x2808, 0}});
    CHECK(get(kSendHead) == 0xffff);
    CHECK_FALSE(offer(frameTo(kAddress)));
}

}  // namespace glassbox::test
