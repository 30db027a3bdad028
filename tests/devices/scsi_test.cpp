// Commands and sense codes are those of SPC-3 and SBC-3, and requests those of VIRTIO 1.1, 5.2 and 5.6.

#include "devices/scsi/cdrom.h"
#include "devices/scsi/hard_disk.h"
#include "devices/scsi/virtio_adapter.h"
#include "devices/virtio/block.h"
#include "tests/devices/ide_bench.h"
#include "tests/devices/virtio_bench.h"

namespace glassbox::test {
namespace {

using namespace devices;
using scsi::Sense;

struct ScsiBench : VirtioBench {
    ScsiBench() { unit.reset(); }

    // The data moves in packets of 64 bytes, as it does over USB.
    Sense run(Bytes packet, const Bytes& given = {}) {
        unit.start(packet.align(16), {});
        answer.clear();
        for (u64 done = 0; unit.bytesLeft() != 0; done += 64) {
            Bytes part(std::min<u64>(unit.bytesLeft(), 64));
            if (unit.direction() == scsi::Unit::Direction::ToInitiator) {
                unit.takeData(part);
                answer.add(part);
            } else {
                unit.giveData(std::span{given}.subspan(done, part.size()));
            }
        }
        return unit.sense();
    }
    static Bytes of10(u8 code, u32 first, u16 count, u8 flags = 0) {
        return Bytes{code, flags}.be(4, first).be(3, count);
    }
    u8 sector(u64 number) const { return disk->contents[number * 512 + 511]; }

    std::shared_ptr<MemoryDisk> disk = std::make_shared<MemoryDisk>();
    scsi::Unit unit{[this](scsi::Link& link) {
        return std::make_unique<scsi::HardDisk>(link, BlockStore{disk, true}, "one");
    }};
    Bytes answer;
};

TEST_CASE_METHOD(ScsiBench, "a SCSI disk reads by each form of the command") {
    const Bytes packet = GENERATE(Bytes{0x08, 0, 0, 5, 40}, of10(0x28, 5, 40),
                                  Bytes{0xa8, 0}.be(4, 5).be(4, 40), Bytes{0x88, 0}.be(8, 5).be(4, 40));
    REQUIRE(run(packet) == Sense::None);
    CHECK((answer == Bytes(&disk->contents[5 * 512], &disk->contents[45 * 512])));
}

TEST_CASE("a CD-ROM drive tells once of a new disc, and then reads that") {
    emu::InputQueue inputs;
    Tray tray{inputs, {"cd", "first", true}, std::make_shared<MemoryDisk>(8)};
    scsi::Unit unit{
        [&](scsi::Link& link) { return std::make_unique<scsi::Cdrom>(link, tray.asMedium(), "one"); }};
    unit.reset();
    Bytes sector(scsi::Cdrom::kSectorBytes);
    const auto readSector = [&](u32 number) {
        unit.start(ScsiBench::of10(0x28, number, 1).align(16), {});
        if (unit.bytesLeft() != 0) {
            unit.takeData(sector);
        }
        return unit.sense();
    };
    REQUIRE(readSector(10) == Sense::OutOfRange);

    inputs.push(tray.channel(), tray.offer(std::make_shared<MemoryDisk>(), "second"));
    CHECK(readSector(10) == Sense::MediumChanged);
    CHECK(readSector(10) == Sense::None);
    CHECK(sector[0] == 40);

    inputs.push(tray.channel(), tray.offer(nullptr, ""));
    CHECK(readSector(0) == Sense::NoMedium);
}

TEST_CASE_METHOD(ScsiBench, "a SCSI disk flushes for FUA, and for each write while its cache is off") {
    REQUIRE(run(of10(0x2a, 3, 40), Bytes(40 * 512, 0xaa)) == Sense::None);
    CHECK(std::array{sector(2), sector(3), sector(42), sector(43)} == std::array<u8, 4>{2, 0xaa, 0xaa, 43});
    CHECK(disk->flushed.empty());

    const bool forces = GENERATE(true, false);
    if (!forces) {
        REQUIRE(run({0x15, 0x10, 0, 0, 24}, Bytes(4).add({8, 18}).zeros(18)) == Sense::None);
        REQUIRE(run({0x1a, 8, 8, 0, 7}) == Sense::None);
        CHECK(answer == Bytes{23, 0, 0x10, 0, 8, 18, 0});
    }
    REQUIRE(run(of10(0x2a, 0, 1, forces ? 8 : 0), Bytes(512, 0xbb)) == Sense::None);
    CHECK((disk->flushed == disk->contents));
}

TEST_CASE_METHOD(ScsiBench, "a SCSI disk unmaps, repeats a block and verifies") {
    CHECK(run(of10(0x42, 0, 24), Bytes{0, 22, 0, 16}.zeros(4).be(8, 10).be(4, 2).zeros(4)) == Sense::None);
    CHECK(run(of10(0x41, 12, 2), Bytes(512, 0xcc)) == Sense::None);
    CHECK(std::array{sector(9), sector(11), sector(13), sector(14)} == std::array<u8, 4>{9, 0, 0xcc, 14});

    CHECK(run(of10(0x2f, 12, 2, 2), Bytes(1024, 0xcc)) == Sense::None);
    CHECK(run(of10(0x2f, 13, 2, 2), Bytes(1024, 0xcc)) == Sense::Miscompare);
    CHECK(sector(14) == 14);
}

TEST_CASE_METHOD(ScsiBench, "a SCSI disk tells why a command has failed") {
    CHECK(run(of10(0x28, 255, 2)) == Sense::OutOfRange);
    REQUIRE(run({0x03, 0, 0, 0, 18}) == Sense::None);
    CHECK(std::array{answer[0], answer[2], answer[12]} == std::array<u8, 3>{0x70, 5, 0x21});

    CHECK(run(Bytes{0x88, 0}.be(8, UINT64_MAX).be(4, 2)) == Sense::OutOfRange);
    CHECK(run({0xff}) == Sense::UnknownCommand);
    disk->failsFlushes = true;
    CHECK(run(of10(0x35, 0, 0)) == Sense::WriteError);
    disk->isProtected = true;
    CHECK(run(of10(0x2a, 0, 1)) == Sense::WriteProtected);

    unit.resetByInitiator();
    CHECK(run({0x00}) == Sense::WasReset);
    CHECK(run({0x00}) == Sense::None);
}

TEST_CASE_METHOD(ScsiBench, "virtio-scsi finds a unit by its target and LUN") {
    constexpr u32 kResponseBytes = 108;
    scsi::VirtioAdapter adapter{bus, clock, 1};
    adapter.attach(unit, 3, 300);
    start(adapter, 2);
    const auto ask = [&](u8 target, u16 lun, const Bytes& packet, u32 room) {
        return exchange(Bytes{1, target}.be(2, 0x4000 | lun).zeros(15).add(packet).align(51),
                        kResponseBytes + room);
    };
    const auto dataOf = [](const Bytes& reply) { return Bytes(reply.begin() + kResponseBytes, reply.end()); };

    CHECK(ask(2, 300, {0}, 0)[11] == 3);
    CHECK(dataOf(ask(3, 0, {0x12, 0, 0, 0, 1}, 1)) == Bytes{0x7f});
    CHECK(dataOf(ask(3, 0, Bytes{0xa0}.zeros(5).be(4, 10), 10)) == Bytes{0, 0, 0, 8, 0, 0, 0, 0, 0x41, 0x2c});
    CHECK(ask(3, 300, of10(0x28, 0, 2), 512)[11] == 1);

    const Bytes capacity = ask(3, 300, {0x25}, 20);
    CHECK(littleEndian(capacity, 4, 4) == 12);
    CHECK(dataOf(capacity) == Bytes{}.be(4, 255).be(4, 512));

    const Bytes failure = ask(3, 300, {0xff}, 0);
    CHECK(std::array{failure[0], failure[10], failure[12 + 12]} == std::array<u8, 3>{18, 2, 0x20});
}

TEST_CASE_METHOD(ScsiBench, "a virtio disk always writes zeros, but discards only if its drive does") {
    const bool takesDiscards = GENERATE(true, false);
    virtio::Block block{bus, clock, {disk, takesDiscards}, ""};
    start(block, 0);
    const auto clear = [&](u32 type, u64 first, u32 flags = 0) {
        return exchange(Bytes{}.le(8, type).zeros(8).le(8, first).le(4, 2).le(4, flags), 1)[0];
    };

    CHECK(std::array{clear(11, 4), clear(13, 6, 1), clear(11, 255), clear(11, 8, 1)} ==
          std::array<u8, 4>{0, 0, 1, 2});
    CHECK(sector(5) == (takesDiscards ? 0 : 5));
    CHECK(std::array{sector(7), sector(8)} == std::array<u8, 2>{0, 8});
}

// ACS-2, 7.10
TEST_CASE("an ATA disk has TRIM if its drive takes discards") {
    const bool takesDiscards = GENERATE(true, false);
    DiskBench bench{{.takesDiscards = takesDiscards}};
    CHECK(bitSet(bench.identity()[2 * 169], 0) == takesDiscards);

    bench.bus.copyToGuest(0x2000, Bytes{}.le(6, 4).le(2, 2));
    bench.issue({1, 1, 0, 0, 0, 0xe0, 0x06});
    bench.startDma(Bytes{}.le(4, 0x2000).le(4, 0x8000'0200), 1);

    CHECK(bitSet(bench.channel.read(kStatus, 1), 0) != takesDiscards);
    CHECK(bench.disk->contents[5 * 512] == (takesDiscards ? 0 : 5));
    CHECK(bench.disk->contents[6 * 512] == 6);
}

}  // namespace
}  // namespace glassbox::test
