// Commands are those of VIRTIO 1.1, 5.7, and offsets those of QEMU's docs/specs/standard-vga.

#include <numeric>

#include "devices/vga/register_bar.h"
#include "devices/virtio/gpu.h"
#include "tests/devices/virtio_bench.h"

namespace glassbox::test {

namespace {

using namespace devices;

constexpr u32 kDone = 0x1100, kUnspecified = 0x1200, kOutOfMemory = 0x1201, kInvalidScanout = 0x1202,
              kInvalidResource = 0x1203, kInvalidParameter = 0x1205;

// The upper half of RAM is the GPU's.
struct GpuBench : VirtioBench {
    static constexpr u32 kPixels = 0x3'0000;

    virtio::Gpu gpu{bus, clock, {{800, 600}, vga::edidFor({800, 600}), kRamBytes / 2, kRamBytes / 2}};

    GpuBench() { start(gpu, 0); }
    Bytes ask(u32 type, std::initializer_list<u32> fields) {
        Bytes request = Bytes{}.le(4, type).le(4, 1).le(8, 77).zeros(8);
        for (const u32 field : fields) {
            request.le(4, field);
        }
        return exchange(request, 2048);
    }
    u32 run(u32 type, std::initializer_list<u32> fields) { return littleEndian(ask(type, fields), 0, 4); }
};

}  // namespace

TEST_CASE_METHOD(GpuBench, "the GPU describes its monitor, and repeats a fence") {
    const Bytes info = ask(0x100, {});
    CHECK(info ==
          Bytes{}.le(4, 0x1101).le(4, 1).le(8, 77).zeros(16).le(4, 800).le(4, 600).le(4, 1).zeros(364));
    const Bytes edid = ask(0x10a, {0, 0});
    CHECK(edid.size() == 1056);
    CHECK(littleEndian(edid, 24, 4) == 128);
}

TEST_CASE_METHOD(GpuBench, "the screen shows what has been transferred to the scanout's rectangle") {
    const auto [format, pixel] =
        GENERATE(std::pair<u32, u32>{2, 0x00'11'22'33}, std::pair<u32, u32>{3, 0x33'22'11'00},
                 std::pair<u32, u32>{67, 0x00'33'22'11}, std::pair<u32, u32>{68, 0x11'22'33'00});
    // Of 3 by 2 pixels, the fifth is split between two pieces.
    bus.copyToGuest(kPixels + 16, Bytes{}.le(2, pixel));
    bus.copyToGuest(kPixels + 0x1000, Bytes{}.le(2, pixel >> 16).le(4, ~0U));
    REQUIRE(run(0x101, {9, format, 3, 2}) == kDone);
    REQUIRE(run(0x106, {9, 2, kPixels, 0, 18, 0, kPixels + 0x1000, 0, 6, 0}) == kDone);
    REQUIRE(run(0x103, {1, 0, 2, 2, 0, 9}) == kDone);
    CHECK(gpu.render().pixels == std::vector<u32>(4));

    REQUIRE(run(0x105, {1, 1, 1, 1, 16, 0, 9, 0}) == kDone);
    REQUIRE(run(0x104, {0, 0, 3, 2, 9, 0}) == kDone);

    CHECK(gpu.render().pixels == std::vector<u32>{0, 0, 0x11'22'33, 0});
    REQUIRE(run(0x102, {9, 0}) == kDone);
    CHECK(gpu.render().width == 640);
}

TEST_CASE_METHOD(GpuBench, "the GPU's cursor is drawn at its hot spot") {
    bus.copyToGuest(kPixels + 4 * 65, Bytes{}.le(4, 0xff'aa'bb'cc));
    run(0x101, {1, 2, 2, 2});
    run(0x103, {0, 0, 2, 2, 0, 1});
    run(0x101, {2, 1, 64, 64});
    run(0x106, {2, 1, kPixels, 0, 0x4000, 0});
    run(0x105, {0, 0, 64, 64, 0, 0, 2, 0});
    offered = 0;  // The cursor's queue takes over the rings.
    bus.copyToGuest(kAvailable, Bytes(4));
    set({{0x30, queue = 1},
         {kQueueSize, 4},
         {0x80, kDescriptors},
         {0x90, kAvailable},
         {0xa0, kUsed},
         {0x44, 1}});

    CHECK(run(0x300, {0, 0, 0, 0, 2, 1, 1, 0}) == kDone);
    CHECK(gpu.render().pixels == std::vector<u32>{0xaa'bb'cc, 0, 0, 0});
    CHECK(run(0x301, {0, 1, 1, 0, 0, 0, 0, 0}) == kDone);
    CHECK(gpu.render().pixels == std::vector<u32>{0, 0, 0, 0xaa'bb'cc});
}

TEST_CASE_METHOD(GpuBench, "the GPU refuses what does not fit, and uses freed memory again") {
    REQUIRE(run(0x101, {1, 2, 256, 256}) == kDone);
    CHECK(run(0x101, {1, 2, 1, 1}) == kInvalidResource);
    CHECK(run(0x101, {2, 5, 1, 1}) == kInvalidParameter);
    CHECK(run(0x101, {2, 2, 256, 256}) == kOutOfMemory);
    CHECK(run(0x101, {2}) == kUnspecified);
    CHECK(run(0x103, {0, 0, 1, 1, 1, 1}) == kInvalidScanout);
    CHECK(run(0x103, {~0U, 0, 2, 1, 0, 1}) == kInvalidParameter);
    CHECK(run(0x106, {1, 1, 0xf000'0000, 0, 4096, 0}) == kUnspecified);
    CHECK(run(0x106, {1, 1, kPixels, 0, 4096, 0}) == kDone);
    CHECK(run(0x105, {0, 1, 1, 256, 0, 0, 1, 0}) == kInvalidParameter);
    CHECK(run(0x101, {3, 2, 16, 16}) == kDone);
    CHECK(run(0x102, {1, 0}) == kDone);
    CHECK(run(0x101, {2, 2, 256, 256}) == kDone);
}

TEST_CASE("a VGA's BAR 2 has the EDID, the ports and the VBE registers") {
    BusBench bench;
    vga::Vga card{bench.clock, bench.ram, 0, BusBench::kRamBytes};
    vga::RegisterBar bar{card, vga::edidFor({1920, 1080}), vga::RegisterBar::Modes::All};
    card.reset();

    Bytes edid;
    while (edid.size() < 128) {
        edid.le(4, bar.read(edid.size(), 4));
    }
    CHECK(std::accumulate(edid.begin(), edid.end(), 0) % 256 == 0);
    CHECK((edid[56] | edid[58] >> 4 << 8) == 1920);
    CHECK((edid[59] | edid[61] >> 4 << 8) == 1080);

    bar.write(0x404, 2, 0x0f02);
    CHECK(card.read(0x3c5 - vga::Vga::kFirstPort, 1) == 0x0f);

    CHECK(bar.read(0x514, 2) == 16);
    bar.write(0x502, 4, 200 << 16 | 320);
    bar.write(0x506, 4, 1 << 16 | 32);
    bench.bus.copyToGuest(4, Bytes{}.le(4, 0x12'34'56));
    CHECK(bar.render().height == 200);
    CHECK(bar.render().pixels.at(1) == 0x12'34'56);
}

}  // namespace glassbox::test
