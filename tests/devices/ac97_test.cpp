// Offsets are those of the 82801AA's datasheet and of Audio Codec '97 2.3.

#include "devices/sound/ac97_controller.h"
#include "tests/devices/sound_bench.h"

namespace glassbox::test {

namespace {

using namespace devices::ac97;

struct Ac97Bench : SoundBench {
    static constexpr u64 kList = 0x3000, kData = 0x4000;

    Codec codec;
    Controller card{bus, codec};
    Channel input{clock, card, codec, Codec::Path::Input, nullptr},
        output{clock, card, codec, Codec::Path::Output, this};

    // Three buffers of 48 samples, of which the first interrupts.
    Ac97Bench() {
        card.attach(input);
        card.attach(output);
        card.connect(irq.line());
        codec.reset();
        for (u64 index = 0; index < 3; ++index) {
            bus.copyToGuest(kList + 8 * index,
                            Bytes{}.le(4, kData + 192 * index).le(2, 96).le(2, index == 0 ? 0x8000 : 0));
        }
        card.write(0x10, 4, kList);
    }
};

}  // namespace

TEST_CASE_METHOD(Ac97Bench,
                 "an AC97 channel halts at the last valid buffer, and goes on when there is another") {
    const Samples expected = ramp(kData, 144);
    codec.write(0x02, 2, 0);
    codec.write(0x18, 2, 0x0808);
    card.write(0x15, 1, 1);
    card.write(0x1b, 1, 0x15);
    wait(500us);
    CHECK(card.read(0x18, 2) == 48);
    CHECK(!irq.level);

    wait(500us);
    CHECK(card.read(0x14, 4) == 0x0008'0101);
    CHECK(card.read(0x30, 4) == 0x140);
    card.write(0x16, 2, 0x1c);
    CHECK(!irq.level);

    wait(10ms);
    CHECK(card.read(0x14, 4) == 0x0007'0101);
    CHECK(irq.level);
    card.write(0x15, 1, 2);
    wait(10ms);
    CHECK(heard == expected);

    card.write(0x1b, 1, 2);
    CHECK(card.read(0x14, 4) == 0x0001'0000);
}

TEST_CASE_METHOD(Ac97Bench, "the AC97 codec starts muted, attenuates by 1.5 dB, and sets the rate") {
    ramp(kData, 48);
    codec.write(0x2c, 2, 8000);
    card.write(0x1b, 1, 1);
    wait(1ms);
    codec.write(0x02, 2, 0x0004);
    codec.write(0x18, 2, 0x0808);
    wait(2ms);
    CHECK(rate == 8000);
    CHECK(heard.at(7) == emu::Sample{0, 0});
    CHECK(heard.at(8) == emu::Sample{80, -505});

    codec.write(0x2a, 2, 0);
    CHECK(codec.read(0x2c, 2) == 48'000);
    codec.write(0x00, 2, 0);
    CHECK(codec.read(0x02, 2) == 0x8000);
}

TEST_CASE_METHOD(Ac97Bench, "an access to the AC97 codec frees its semaphore") {
    CHECK(readBytes(card, 0x34, 2) == Bytes{0, 1});
    CHECK(codec.read(0x26, 2) == 0x000f);
    CHECK(card.read(0x34, 1) == 0);
}

}  // namespace glassbox::test
