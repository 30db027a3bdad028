#include "devices/vga/vga.h"

#include "devices/vga/aperture.h"
#include "tests/devices/pc_bench.h"

namespace glassbox::test {

namespace {

using namespace devices::vga;

constexpr u32 kRed = 0xff'0000, kBlue = 0x00'00ff;

// Colour 1 is blue, and colour 4 red. The screen is 640 by 400, unless a test changes it.
struct VgaBench : BusBench {
    Vga vga{clock, ram, kRamBytes};
    Aperture memory{vga.state(), ram, kRamBytes};

    VgaBench() : BusBench(kMemoryBytes) {
        vga.reset();
        out(0x3c2, {0x67});
        out(0x3c8, {1});
        out(0x3c9, {0, 0, 63, 0, 0, 0, 0, 0, 0, 63, 0, 0});
        for (u8 index = 0; index < 16; ++index) {
            out(0x3c0, {index, index});
        }
        out(0x3c0, {0x32, 0x0f});
        set(0x3d4, {0x4f01, 0x1f07, 0x4009, 0x8f12, 0x2813, 0xe317, 0xff18});
        set(0x3c4, {0x0101, 0x0f02, 0x0604});
        set(0x3ce, {0x0506, 0xff08});
    }
    void out(u32 port, std::initializer_list<u8> bytes) { writeBytes(vga, port - Vga::kFirstPort, bytes); }
    // Each word has the index in its low byte, as for OUT.
    void set(u32 port, std::initializer_list<u16> words) {
        for (const u16 word : words) {
            vga.write(port - Vga::kFirstPort, 2, word);
        }
    }
    u64 setVbe(u16 index, u16 value) {
        vga.write(Vga::kVbeOffset, 4, u32{value} << 16 | index);
        return vga.read(Vga::kVbeOffset + 2, 2);
    }
    u32 planes(u64 offset) const { return devices::littleEndian(ram.view(kRamBytes + 4 * offset, 4), 0, 4); }
    std::vector<u32> pixels(unsigned x, unsigned y, unsigned count) const {
        const emu::Frame frame = vga.render();
        const auto first = frame.pixels.begin() + y * frame.width + x;
        return {first, first + count};
    }
};

TEST_CASE_METHOD(VgaBench, "a VGA's four write modes and two read modes") {
    set(0x3ce, {0x0500, 0x0301, 0x0403});
    memory.write(0, 1, 0x12);
    CHECK(planes(0) == 0x2121'00ff);
    set(0x3ce, {0x0204});
    CHECK(memory.read(0, 1) == 0x21);
    set(0x3ce, {0x0105});
    memory.write(1, 1, 0);
    CHECK(planes(1) == 0x2121'00ff);
    set(0x3ce, {0x0205, 0x1803, 0x0f08});  // XOR
    memory.write(2, 1, 0b0011);
    CHECK(planes(2) == 0x2121'0ff0);
    set(0x3ce, {0x0305, 0x0003});
    memory.write(3, 1, 0x33);
    CHECK(planes(3) == 0x2023'00ff);
    set(0x3ce, {0x0805, 0x0d02, 0x0f07});
    CHECK(memory.read(0, 1) == 0x21);
}

TEST_CASE_METHOD(VgaBench, "a planar mode takes one bit of a pixel from each plane") {
    out(0x3c0, {0x30, 0x01});
    set(0x3c4, {0x0402});
    memory.write(81, 1, 0x40);
    CHECK(vga.render().width == 640);
    CHECK(pixels(8, 1, 3) == std::vector<u32>{0, kRed, 0});
}

TEST_CASE_METHOD(VgaBench, "mode 13h has a byte for each of 320 by 200 pixels") {
    out(0x3c0, {0x30, 0x41});
    set(0x3c4, {0x0e04});
    set(0x3ce, {0x4005});
    set(0x3d4, {0x4109, 0x4014, 0xa317});
    memory.write(199 * 320 + 318, 2, 0x0104);
    CHECK(vga.render().pixels.size() == 320 * 200);
    CHECK(pixels(317, 199, 3) == std::vector<u32>{0, kRed, kBlue});
}

TEST_CASE_METHOD(VgaBench, "text is drawn from the font in plane 2, with a cursor that blinks") {
    set(0x3c4, {0x0402});
    memory.write('A' * 32 + 1, 1, 0x81);
    set(0x3c4, {0x0001, 0x0302, 0x0204});
    set(0x3ce, {0x1005, 0x0e06});
    set(0x3d4, {0x4f09, 0x0e0a, 0x0f0b, 0x510f, 0xa317});
    out(0x3c0, {0x33, 8});
    memory.write(0x1'8000 + 2 * 81, 2, 0x1400 | 'A');
    CHECK(vga.render().width == 720);
    CHECK(pixels(9 + 6, 17, 4) == std::vector<u32>{kBlue, kRed, kBlue, 0});
    CHECK(pixels(9, 30, 1)[0] == kRed);
    wait(120ms);
    CHECK(pixels(9, 30, 1)[0] == kBlue);
}

TEST_CASE_METHOD(VgaBench, "a VBE mode is banked, pans, and cannot outgrow memory") {
    setVbe(kWidth, 800);
    setVbe(kHeight, 600);
    setVbe(kDepth, 16);
    setVbe(kVbeEnable, 0x41);
    setVbe(kBank, 1);
    memory.write(64, 4, 0x001f'f800);  // Line 41
    setVbe(kYOffset, 40);
    CHECK(pixels(0, 1, 3) == std::vector<u32>{kRed, kBlue, 0});
    CHECK(setVbe(kWidth, 0xffff) == 2560);
    setVbe(kVirtualWidth, 0xffff);
    setVbe(kYOffset, 0xffff);
    CHECK(vga.render().height == 128);
}

}  // namespace

}  // namespace glassbox::test
