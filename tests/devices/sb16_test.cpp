// Ports and commands are those of Creative's Sound Blaster Series Hardware Programming Guide.

#include "devices/sound/sb16.h"

#include "devices/dma/isa_dma.h"
#include "tests/devices/sound_bench.h"

namespace glassbox::test {

namespace {

using devices::IsaDma, devices::Sb16;

struct Sb16Bench : SoundBench {
    IsaDma narrow{bus, IsaDma::Width::Byte}, wide{bus, IsaDma::Width::Word};
    Sb16 card{clock, {irq.line(), {narrow, 1}, {wide, 1}, 0x02, 0x22}, 0x0405, this};

    Sb16Bench() {
        narrow.reset();
        wide.reset();
        card.reset();
    }
    void command(std::initializer_list<u8> bytes) { writeBytes(card, 0xc, bytes); }
    u64 mixer(u8 index) {
        card.write(4, 1, index);
        return card.read(5, 1);
    }
    // Channel 1 goes round so many units, from unit 4000h on.
    static void program(IsaDma& dma, u64 spacing, u8 units) {
        writeBytes(dma, 2 * spacing, {0x00, 0x40});
        writeBytes(dma, 3 * spacing, {static_cast<u8>(units - 1), 0});
        writeBytes(dma, 11 * spacing, {0x59});
        writeBytes(dma, 10 * spacing, {0x01});
    }
};

}  // namespace

TEST_CASE_METHOD(Sb16Bench, "a driver can find the SB16, its version and its lines") {
    writeBytes(card, 6, {1, 0});
    CHECK(card.read(0xe, 1) >= 0x80);
    command({0xe1, 0xe0, 0x0f, 0xf2});
    CHECK(readBytes(card, 0xa, 4) == Bytes{0xaa, 4, 5, 0xf0});
    CHECK(irq.level);
    CHECK(card.read(0xe, 1) < 0x80);
    CHECK(!irq.level);
    CHECK(mixer(0x81) == 0x22);
    CHECK(mixer(0x22) == 0xcc);
    card.write(5, 1, 0xf3);
    CHECK(mixer(0x31) >> 4 == 3);
}

TEST_CASE_METHOD(Sb16Bench, "the SB16 plays one block of bytes at the rate of its time constant") {
    bus.copyToGuest(0x4000, Bytes{0x80, 0xff, 0x00});
    program(narrow, 1, 3);
    command({0x40, 156, 0x14, 2, 0});
    wait(299us);
    CHECK(!irq.level);
    wait(1us);
    CHECK(mixer(0x82) == 1);
    wait(1ms);
    CHECK(rate == 10'000);
    CHECK(heard == Samples{{0, 0}, {0x7f00, 0x7f00}, {-0x8000, -0x8000}});
}

TEST_CASE_METHOD(Sb16Bench,
                 "16-bit auto-init sound interrupts after each block, pauses, and ends with its block") {
    const Samples expected = ramp(0x8000, 60);
    program(wide, 2, 120);
    command({0x41, 0x4e, 0x20, 0xb6, 0x30, 39, 0});  // 20 kHz, in blocks of 1 ms
    wait(1ms);
    CHECK(mixer(0x82) == 2);
    card.read(0xf, 1);
    command({0xd5});
    wait(5ms);
    CHECK(!irq.level);
    command({0xd6});
    wait(1500us);
    command({0xd9});
    wait(5ms);
    CHECK(heard == expected);
}

TEST_CASE_METHOD(Sb16Bench, "an SB16 transfer waits for its DMA channel") {
    command({0x14, 2, 0});
    wait(5ms);
    CHECK(!irq.level);
    program(narrow, 1, 3);
    wait(1ms);
    CHECK(irq.level);
}

TEST_CASE_METHOD(Sb16Bench, "the SB16 holds each level that the CPU writes") {
    for (const u8 level : {0x90, 0x70}) {
        command({0x10, level});
        wait(10ms);
    }
    Samples expected(441, {0x1000, 0x1000});
    expected.resize(882, {-0x1000, -0x1000});
    CHECK(heard == expected);
    wait(500ms);
    CHECK(!irq.level);
    CHECK(clock.nextDeadline() == emu::kNever);
}

}  // namespace glassbox::test
