// Offsets and layouts are those of VIRTIO 1.1, 2.6 and 4.2.

#include "devices/virtio/console.h"
#include "devices/virtio/mmio_transport.h"
#include "tests/devices/pc_bench.h"

namespace glassbox::test {
namespace {

using Version = devices::virtio::MmioTransport::Version;

constexpr u64 kQueueSize = 0x38, kNotify = 0x50, kInterrupts = 0x60, kAcknowledge = 0x64, kStatus = 0x70;
constexpr u64 kDescriptors = 0x4000, kAvailable = 0x4040, kUsed = 0x5000, kText = 0x8000;
constexpr u16 kNext = 1, kWritable = 2, kIndirect = 4;
constexpr u32 kRunning = 0x0f, kNeedsReset = 0x40;

// A driver of the transmit queue, with four entries.
struct ConsoleBench : BusBench, emu::CharSink {
    explicit ConsoleBench(Version version)
        : device(bus, version, std::make_unique<devices::virtio::Console>(*this), {irq.line(), [] {}}) {
        bus.copyToGuest(kText, Bytes{}.text("abcdef"));
        set({{0x30, 1}, {kQueueSize, 4}});
        if (version == Version::Legacy) {
            set({{0x28, 0x1000}, {0x3c, 0x1000}, {0x40, kDescriptors / 0x1000}});
        } else {
            set({{0x80, kDescriptors}, {0x90, kAvailable}, {0xa0, kUsed}, {0x44, 1}});
        }
        set({{kStatus, kRunning}});
    }

    void put(u8 byte) override { output += static_cast<char>(byte); }
    void set(std::initializer_list<std::pair<u64, u64>> writes) {
        for (const auto& [offset, value] : writes) {
            device.write(offset, 4, value);
        }
    }
    void describe(u64 index, u64 address, u32 bytes, u16 flags = 0, u16 next = 0) {
        bus.copyToGuest(kDescriptors + 16 * index,
                        Bytes{}.le(8, address).le(4, bytes).le(2, flags).le(2, next));
    }
    void offer(u16 head, u16 flags = 0) {
        bus.copyToGuest(kAvailable + 4 + u64{offered} % 4 * 2, Bytes{}.le(2, head));
        bus.copyToGuest(kAvailable, Bytes{}.le(2, flags).le(2, ++offered));
        set({{kNotify, 1}});
    }

    devices::virtio::MmioTransport device;
    std::string output;
    u16 offered = 0;
};

TEST_CASE("a virtio console sends a chain, gives it back and interrupts") {
    const Version version = GENERATE(Version::Legacy, Version::Modern);
    ConsoleBench bench{version};
    CHECK(bench.device.read(0, 8) == (static_cast<u64>(version) << 32 | 0x7472'6976));
    CHECK(bench.device.read(8, 4) == 3);
    bench.describe(2, kText + 3, 3, kNext, 0);
    bench.describe(0, kText, 2);
    bench.offer(2);
    CHECK(bench.output == "defab");
    CHECK(bench.bytesAt(kUsed, 12) == Bytes{}.le(2, 0).le(2, 1).le(4, 2).le(4, 0));
    CHECK((bench.irq.level && bench.device.read(kInterrupts, 4) == 1));
    bench.set({{kAcknowledge, 1}});

    for (unsigned count = 0; count < 0x1'0000; ++count) {  // The rings' indices wrap.
        bench.offer(0, 1);
    }
    CHECK(bench.output.size() == 5 + 2 * 0x1'0000);
    CHECK(bench.bytesAt(kUsed + 2, 2) == Bytes{1, 0});
    CHECK(!bench.irq.level);
}

TEST_CASE("a virtio device takes only the features that it offers") {
    ConsoleBench bench{Version::Modern};
    bench.set({{kStatus, 0}, {0x14, 1}, {0x24, 1}});
    CHECK(bench.device.read(0x10, 4) == 1);
    CHECK(bench.device.read(0x44, 4) == 0);
    const u32 accepted = GENERATE(1, 3);
    bench.set({{0x20, accepted}, {kStatus, 0x0b}});
    CHECK(bench.device.read(kStatus, 4) == (accepted == 1 ? 0x0b : 0x03));
}

TEST_CASE("a malformed virtqueue stops the device until it is reset") {
    ConsoleBench bench{Version::Modern};
    bench.describe(0, kText, 1);
    SECTION("a loop") { bench.describe(0, kText, 1, kNext, 0); }
    SECTION("a link out of the table") { bench.describe(0, kText, 1, kNext, 4); }
    SECTION("a buffer past RAM") { bench.describe(0, BusBench::kRamBytes - 1, 2); }
    SECTION("a buffer that wraps") { bench.describe(0, ~u64{0}, 2); }
    SECTION("a huge request") { bench.describe(0, 0, BusBench::kRamBytes); }
    SECTION("an indirect table") { bench.describe(0, kText, 16, kIndirect); }
    SECTION("readable after writable") { bench.describe(0, kText, 1, kNext | kWritable, 1); }
    SECTION("more requests than entries") { bench.offered = 4; }
    SECTION("a bad size") { bench.set({{kQueueSize, GENERATE(0, 3, 512)}}); }
    SECTION("a ring outside RAM") { bench.set({{0x94, 1}}); }
    bench.offer(0);
    CHECK(bench.device.read(kStatus, 4) == (kRunning | kNeedsReset));
    CHECK((bench.irq.level && bench.device.read(kInterrupts, 4) == 2));

    bench.describe(0, kText, 1);
    bench.set({{kStatus, kRunning}});
    bench.offer(0);
    CHECK(bench.output.empty());
    bench.set({{kStatus, 0}});
    CHECK((!bench.irq.level && bench.device.read(kStatus, 4) == 0));
}

}  // namespace
}  // namespace glassbox::test
