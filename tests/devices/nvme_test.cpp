// Offsets, opcodes and statuses are those of NVM Express 1.4.

#include "devices/nvme/card.h"
#include "tests/devices/pc_bench.h"

namespace glassbox::test {
namespace {

using namespace devices;

struct NvmeBench : BusBench {
    static constexpr u64 kData = 0x1'0000;
    static constexpr u32 kEntries = 4, kPending = 0xdead;
    struct Command {
        u8 opcode;
        u32 space = 0;
        u64 prp1 = kData, prp2 = 0;
        std::array<u32, 3> words{};  // From the tenth on.
    };

    NvmeBench() {
        controller.addNamespace(1, {disk, true});
        card.connectInterrupt(irq.line());
        controller.reset();
        card.reset();
        card.write(4, 2, 6);
        controller.write(0x24, 4, (kEntries - 1) * 0x1'0001);
        controller.write(0x28, 8, 0x1000);
        controller.write(0x30, 8, 0x2000);
        controller.write(0x14, 4, 0x46'0001);
        REQUIRE(run(0, {0x05, 0, 0x4000, 0, {(kEntries - 1) << 16 | 1, 3}}) == 0);
        REQUIRE(run(0, {0x01, 0, 0x3000, 0, {(kEntries - 1) << 16 | 1, 0x1'0001}}) == 0);
    }

    void submit(u64 queue, const Command& command) {
        Bytes entry = Bytes{}.le(2, command.opcode).le(2, ++lastId).le(4, command.space).zeros(16);
        entry.le(8, command.prp1).le(8, command.prp2);
        for (const u32 word : command.words) {
            entry.le(4, word);
        }
        bus.copyToGuest(0x1000 + queue * 0x2000 + submitted[queue]++ % kEntries * 64, entry.align(64));
        controller.write(0x1000 + 8 * queue, 4, submitted[queue] % kEntries);
        wait(1ms);
    }
    // The status of the next completion.
    u32 take(u64 queue) {
        const Bytes entry = bytesAt(0x2000 + queue * 0x2000 + taken[queue] % kEntries * 16, 16);
        if (entry[14] % 2 == taken[queue] / kEntries % 2) {
            return kPending;
        }
        result = littleEndian(entry, 0, 4);
        controller.write(0x1004 + 8 * queue, 4, ++taken[queue] % kEntries);
        return littleEndian(entry, 14, 2) >> 1 & 0x7ff;
    }
    u32 run(u64 queue, const Command& command) {
        submit(queue, command);
        return take(queue);
    }

    std::shared_ptr<MemoryDisk> disk = std::make_shared<MemoryDisk>();
    nvme::Controller controller{bus, clock, "one", [] {}};
    MsixTable table{4};
    nvme::Card card{bus, controller, table};
    std::array<u64, 2> submitted{}, taken{};
    u16 lastId = 0;
    u32 result = 0;
};

TEST_CASE_METHOD(NvmeBench, "an NVMe controller identifies itself and its namespaces") {
    REQUIRE(run(0, {.opcode = 0x06, .words = {1}}) == 0);
    CHECK(bytesAt(kData + 4, 5) == Bytes{}.text("one  "));
    CHECK(bytesAt(kData + 80, 4) == Bytes{0, 4, 1, 0});
    CHECK(bytesAt(kData + 512, 2) == Bytes{0x66, 0x44});

    REQUIRE(run(0, {0x06, 1}) == 0);
    CHECK(bytesAt(kData, 8) == Bytes{}.le(8, 256));
    CHECK(bytesAt(kData + 128, 4) == Bytes{0, 0, 9, 0});

    REQUIRE(run(0, {.opcode = 0x06, .words = {2}}) == 0);
    CHECK(bytesAt(kData, 8) == Bytes{}.le(8, 1));
    CHECK(run(0, {0x06, 0}) == 0x00b);
}

TEST_CASE_METHOD(NvmeBench, "an NVMe read follows a list of pages that goes on in another") {
    bus.copyToGuest(0x8ff0, Bytes{}.le(8, 0x3'0000).le(8, 0x9000));
    bus.copyToGuest(0x9000, Bytes{}.le(8, 0x2'0000).le(8, 0x4'0000));

    REQUIRE(run(1, {0x02, 1, 0x1'0e00, 0x8ff0, {10, 0, 17}}) == 0);

    CHECK(bytesAt(0x1'0fff, 2) == Bytes{10, 0});
    CHECK(bytesAt(0x3'0000, 1) == Bytes{11});
    CHECK(bytesAt(0x2'0fff, 1) == Bytes{26});
    CHECK(bytesAt(0x4'01ff, 2) == Bytes{27, 0});
}

TEST_CASE_METHOD(NvmeBench, "an NVMe write is flushed by FUA, a flush, a cache that is off or a shutdown") {
    bus.copyToGuest(kData, Bytes(512, 0xaa));
    const Command write{0x01, 1, kData, 0, {3}};
    REQUIRE(run(1, write) == 0);
    CHECK(disk->flushed.empty());

    SECTION("FUA") { CHECK(run(1, {0x01, 1, kData, 0, {4, 0, 1 << 30}}) == 0); }
    SECTION("flush") { CHECK(run(1, {0x00, 0xffff'ffff}) == 0); }
    SECTION("cache") {
        CHECK(run(0, {.opcode = 0x09, .words = {6, 0}}) == 0);
        CHECK(run(1, {0x01, 1, kData, 0, {4}}) == 0);
    }
    SECTION("shutdown") {
        controller.write(0x14, 4, 0x46'4001);
        CHECK(controller.read(0x1c, 4) == 0b1001);
    }
    CHECK((disk->flushed == disk->contents));
    CHECK(disk->contents[3 * 512] == 0xaa);
}

TEST_CASE_METHOD(NvmeBench, "NVMe zeroes, deallocates and compares blocks") {
    bus.copyToGuest(kData, Bytes(4).le(4, 2).le(8, 20));
    CHECK(run(1, {0x09, 1, kData, 0, {0, 4}}) == 0);
    CHECK(run(1, {0x08, 1, 0, 0, {22}}) == 0);

    CHECK(run(1, {0x05, 1, 0x2'0000, 0, {20, 0, 2}}) == 0);
    CHECK(run(1, {0x05, 1, 0x2'0000, 0, {20, 0, 3}}) == 0x285);
    CHECK(disk->contents[20 * 512 - 1] == 19);
}

TEST_CASE_METHOD(NvmeBench, "NVMe refuses bad commands, and logs the last") {
    CHECK(run(1, {0x02, 1, kData, 0, {255, 0, 1}}) == 0x080);
    CHECK(run(1, {0x02, 1, kData + 2}) == 0x013);
    CHECK(run(1, {0x02, 1, kRamBytes}) == 0x004);
    CHECK(run(1, {0x7f, 1}) == 0x001);
    CHECK(run(0, {.opcode = 0x04, .words = {1}}) == 0x10c);
    CHECK(run(0, {0x01, 0, 0x5000, 0, {3 << 16 | 2, 0x2'0001}}) == 0x100);
    disk->failsFlushes = true;
    CHECK(run(1, {0x00, 1}) == 0x280);

    REQUIRE(run(0, {.opcode = 0x02, .words = {15 << 16 | 1}}) == 0);
    CHECK(bytesAt(kData, 14) == Bytes{}.le(8, 7).le(2, 1).le(2, lastId - 1).le(2, 0x280 << 1));
}

TEST_CASE_METHOD(NvmeBench, "a full NVMe completion queue holds commands back, and drives the pin") {
    CHECK_FALSE(irq.level);
    for (unsigned count = 0; count < kEntries; ++count) {
        submit(1, {0x00, 1});
    }
    CHECK(irq.level);
    controller.write(0x0c, 4, 1);
    CHECK_FALSE(irq.level);

    CHECK(std::array{take(1), take(1), take(1), take(1)} == std::array<u32, 4>{0, 0, 0, kPending});
    wait(1ms);
    CHECK(take(1) == 0);
}

TEST_CASE_METHOD(NvmeBench, "an NVMe request for an event waits for one, or for an abort") {
    REQUIRE(run(0, {0x0c}) == kPending);
    SECTION("a bad doorbell") {
        controller.write(0x1008, 4, kEntries);
        wait(1ms);
        CHECK(take(0) == 0);
        CHECK(result == 0x01'01'00);
    }
    SECTION("an abort") {
        CHECK(run(0, {.opcode = 0x08, .words = {u32{lastId} << 16}}) == 0x007);
        CHECK(take(0) == 0);
        CHECK(result == 0);
    }
}

}  // namespace
}  // namespace glassbox::test
