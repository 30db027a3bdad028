// Offsets and layouts are those of Intel's 82574 data sheet.

#include "devices/e1000/express.h"
#include "tests/devices/card_bench.h"

namespace glassbox::test {

namespace {

constexpr u64 kCauses = 0xc0, kSetCauses = 0xc8, kEnabled = 0xd0, kReceiveControl = 0x100;
constexpr u64 kFirstRing = 0x1000, kSecondRing = 0x2000, kBuffer = 0x1'0000;
constexpr u32 kReceives = 0x0400'0002;

struct ExpressBench : NetworkBench {
    ExpressBench() {
        card.connect(irq.line());
        card.connectMessages(
            {[this] { return usesVectors; }, [this](unsigned vector) { vectors.push_back(vector); }});
        card.reset();
        for (const u64 ring : {kFirstRing, kSecondRing}) {
            bus.copyToGuest(ring, Bytes{}.le(8, kBuffer).le(8, 2 * kBuffer));
        }
        set({{0x2800, kFirstRing},
             {0x2808, 128},
             {0x2818, 4},
             {0x2900, kSecondRing},
             {0x2908, 128},
             {0x2918, 4}});
        set({{kReceiveControl, kReceives}});
    }
    u32 get(u64 offset) { return card.read(offset, 4); }
    void set(std::initializer_list<std::pair<u64, u64>> writes) {
        for (const auto& [offset, value] : writes) {
            card.write(offset, 4, value);
        }
    }

    bool usesVectors = false;
    std::vector<unsigned> vectors;
    devices::e1000::ExpressController card{bus, clock, inputs, link, kAddress, [] {}, 3};
};

}  // namespace

TEST_CASE_METHOD(ExpressBench, "the words of an e1000e's EEPROM sum to 0xbaba") {
    u16 sum = 0;
    for (u32 word = 0; word < 64; ++word) {
        set({{0x14, word << 2 | 1}});
        REQUIRE(bitSet(get(0x14), 1));
        sum += get(0x14) >> 16;
    }
    CHECK(sum == 0xbaba);
}

// The key and the hashes are those of the verification suite in 7.1.11.3.
TEST_CASE_METHOD(ExpressBench, "an e1000e hashes a packet, and its table chooses the queue") {
    const Bytes key = Bytes{}.be(8, 0x6d5a'56da'255b'0ec2).be(8, 0x4167'253d'43a3'8fb0);
    const auto [spreading, kind, hash] =
        GENERATE(table<u32, u32, u32>({{0x3'0001, 1, 0x51cc'c178}, {0x2'0001, 2, 0x323e'8fc2}}));
    for (u64 at = 0; at < key.size(); at += 4) {
        set({{0x5c80 + at, devices::littleEndian(key, at, 4)}});
    }
    set({{0x5008, 0x8000}, {0x5000, 0x2300}, {0x5818, spreading}, {0x5c00 + (hash & 0x7c), 0x8080'8080}});
    arrive(tcpFrame());
    CHECK(bytesAt(kSecondRing, 16) == Bytes{}.le(4, 0x100 | kind).le(4, hash).le(4, 0x63).le(4, 60));
    CHECK((get(0x2810) == 0 && get(0x2910) == 1));
}

TEST_CASE_METHOD(ExpressBench, "an e1000e reports a wrong checksum in a legacy descriptor") {
    Bytes frame = tcpFrame();
    frame.back() = 1;
    arrive(frame);
    CHECK(bytesAt(kFirstRing + 12, 2) == Bytes{0x63, 0x20});
}

TEST_CASE_METHOD(ExpressBench, "an e1000e fills the buffers of a descriptor for split packets in turn") {
    set({{kReceiveControl, kReceives | 0x400}, {0x2170, 0x0101}});
    arrive(frameOf(200));
    CHECK((numberAt(kFirstRing + 8, 6) == (u64{128} << 32 | 3) && numberAt(kFirstRing + 18, 2) == 72));
    CHECK((get(0x2810) == 2 && numberAt(2 * kBuffer + 71, 2) == 0x77));
}

TEST_CASE_METHOD(ExpressBench, "a read of an e1000e's ICR keeps masked causes, and can mask the rest") {
    set({{0x18, 1 << 27}, {0xe0, 0x80}, {kEnabled, 0x80}, {kSetCauses, 4}});
    CHECK((get(kCauses) == 4 && get(kCauses) == 4 && !irq.level));
    arrive(frameOf(60));
    CHECK(irq.level);
    CHECK(get(kCauses) == 0x8000'0084);
    CHECK((get(kEnabled) == 0 && get(kCauses) == 0));
}

TEST_CASE_METHOD(ExpressBench, "with MSI-X each queue of an e1000e has its vector, which can mask itself") {
    usesVectors = true;
    set({{0xe4, 0xc'b008}, {0x18, 1 << 24}, {0xdc, 0xf0'0000}, {0xe0, 0x10'0000}, {kEnabled, 0x190'0000}});
    arrive(frameOf(60));
    set({{kSetCauses, 0x10'0000}});
    CHECK(vectors == std::vector{0U});
    set({{kEnabled, 0x10'0000}});
    bus.copyToGuest(0x3000, Bytes{}.le(8, kBuffer).le(8, 0x0900'003c));
    set({{0x400, 2}, {0x3900, 0x3000}, {0x3908, 128}, {0x3918, 1}, {kSetCauses, 4}});
    CHECK(vectors == std::vector{0U, 0U, 3U, 4U});
    CHECK((sent == std::vector<Bytes>{frameOf(60)} && get(0x3910) == 1 && get(0x3810) == 0 && !irq.level));
}

}  // namespace glassbox::test
