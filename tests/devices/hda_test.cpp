// Offsets and verbs are those of the High Definition Audio Specification 1.0a.

#include <list>

#include "devices/sound/hda_controller.h"
#include "tests/devices/sound_bench.h"

namespace glassbox::test {

namespace {

using namespace devices::hda;

struct HdaBench : SoundBench {
    static constexpr u64 kIn = 0x80, kOut = 0x100, kList = 0x3000, kData = 0x4000;

    Controller hda{bus, clock};
    Codec codec{Codec::Kind::Duplex, true, this};
    std::list<Stream> streams;

    HdaBench() {
        for (unsigned index = 0; index < Controller::kStreamCount; ++index) {
            hda.attach(streams.emplace_back(clock, hda, index, index >= Controller::kInputCount));
        }
        hda.attach(2, codec);
        hda.connect(irq.line());
        hda.reset();
        hda.write(0x08, 4, 1);
    }
    u32 ask(unsigned node, u32 verb) {
        hda.write(0x60, 4, 2 << 28 | node << 20 | verb);
        hda.write(0x68, 2, 3);
        REQUIRE(hda.read(0x68, 2) == 0x22);
        return hda.read(0x64, 4);
    }
    // Two buffers of 48 samples, of which the second interrupts. The stream has the number 5.
    void start(u64 stream, u16 format = 0x0011) {
        bus.copyToGuest(kList,
                        Bytes{}.le(8, kData).le(4, 192).le(4, 0).le(8, kData + 192).le(4, 192).le(4, 1));
        ask(2, 0x706'50);
        hda.write(0x20, 4, 0x8000'00ff);
        hda.write(stream + 0x08, 4, 384);
        hda.write(stream + 0x0c, 2, 1);
        hda.write(stream + 0x12, 2, format);
        hda.write(stream + 0x18, 4, kList);
        hda.write(stream, 4, 0x50'0016);
    }
};

}  // namespace

TEST_CASE_METHOD(HdaBench, "an HDA codec announces itself and answers through the rings") {
    CHECK(hda.read(0x0e, 2) == 1 << 2);
    bus.copyToGuest(0x1004, Bytes{}.le(4, 0x200f'0000).le(4, 0x100f'0000).le(4, 0x201f'0004));
    hda.write(0x20, 4, 0xc000'0000);
    hda.write(0x40, 4, 0x1000);
    hda.write(0x50, 4, 0x2000);
    hda.write(0x5c, 1, 3);
    hda.write(0x48, 2, 3);
    CHECK(hda.read(0x4a, 2) == 0);

    hda.write(0x4c, 1, 2);

    CHECK(hda.read(0x4a, 2) == 3);
    CHECK(hda.read(0x58, 2) == 2);  // There is no codec 1.
    CHECK(bytesAt(0x2008, 16) == Bytes{}.le(4, 0x1af4'0022).le(4, 2).le(4, 0x0002'0004).le(4, 2));
    CHECK(irq.level);
    hda.write(0x5d, 1, 1);
    CHECK(!irq.level);
}

TEST_CASE_METHOD(HdaBench, "an HDA stream plays its buffers on time, and goes round") {
    Samples expected = ramp(kData, 96);
    hda.write(0x70, 4, 0x5001);
    start(kOut);
    wait(1500us);
    CHECK(!irq.level);
    CHECK(hda.read(kOut + 4, 4) == 288);
    CHECK(hda.read(0x2000 + kOut + 4, 4) == 288);
    CHECK(bytesAt(0x5020, 4) == Bytes{}.le(4, 288));

    wait(500us);
    CHECK(hda.read(0x24, 4) == 0x8000'0010);
    CHECK(irq.level);
    hda.write(kOut + 3, 1, 4);
    CHECK(!irq.level);

    wait(20834ns);
    hda.write(kOut, 1, 0);
    wait(10ms);
    expected.push_back(expected.front());
    CHECK(heard == expected);
    CHECK(rate == 48'000);
}

TEST_CASE_METHOD(HdaBench, "an HDA stream's format gives its rate and its samples") {
    bus.copyToGuest(kData, Bytes{}.le(4, 0x1234'5600));
    start(kOut, 0x4130);  // 44.1 kHz halved, 24 bits, mono
    wait(1ms);
    CHECK(rate == 22'050);
    CHECK(heard.at(0) == emu::Sample{0x1234, 0x1234});
}

TEST_CASE_METHOD(HdaBench, "an HDA amplifier has steps of 1 dB, and a mute") {
    ramp(kData, 96);
    ask(2, 0x3'a000 | (0x4a - 20));
    ask(2, 0x3'9080);
    start(kOut);
    wait(1ms);
    CHECK(ask(2, 0xb'a000) == 0x4a - 20);
    CHECK(heard.at(45) == emu::Sample{45, 0});
}

TEST_CASE_METHOD(HdaBench, "an HDA input stream records silence, once SSYNC lets it") {
    ramp(kData, 97);
    hda.write(0x38, 4, 1);
    start(kIn);
    wait(2ms);
    CHECK(hda.read(kIn + 4, 4) == 0);
    hda.write(0x38, 4, 0);
    wait(2ms);
    CHECK(bytesAt(kData, 386) == Bytes(384).le(2, 960));
    CHECK(heard.empty());
}

TEST_CASE_METHOD(HdaBench, "an empty HDA buffer stops the stream with a descriptor error") {
    start(kOut);
    bus.copyToGuest(kList + 24, Bytes(4));
    wait(5ms);
    CHECK(hda.read(kOut, 4) == 0x1050'0014);
    CHECK(irq.level);
    hda.write(kOut, 1, 1);
    CHECK(hda.read(kOut, 4) == 1);
    CHECK(!irq.level);
}

}  // namespace glassbox::test
