#include <numeric>

#include "devices/ahci/ahci.h"
#include "tests/devices/ide_bench.h"

namespace glassbox::test {

namespace {

using namespace devices;

TEST_CASE_METHOD(DiskBench, "a disk identifies itself, and an absent one has no status") {
    issue({0, 0, 0, 0, 0, 0xa0, 0xec});
    CHECK(channel.read(kStatus, 1) == 0x58);
    const Bytes identity = receive(512);
    CHECK(littleEndian(identity, 2 * 60, 4) == 256);
    CHECK(littleEndian(identity, 2 * 100, 8) == 256);
    CHECK(littleEndian(identity, 2 * 27, 2) == ('G' << 8 | 'L'));
    CHECK(channel.read(kStatus, 1) == 0x50);
    issue({0, 0, 0, 0, 0, 0xb0, 0xec});
    CHECK(channel.read(kStatus, 1) == 0);
}

TEST_CASE_METHOD(DiskBench, "a PIO read interrupts before each sector, after a fixed time") {
    issue(GENERATE(Bytes{0, 2, 130, 0, 0, 0xe0, 0x20}, Bytes{0, 2, 5, 0, 0, 0xa2, 0x20}));  // LBA and CHS
    for (const u8 sector : {130, 131}) {
        wait(Drive::kAccessTime - 1ns);
        CHECK(bitSet(channel.read(kControl, 1), 7));
        wait(1ns);
        CHECK(channel.read(kControl, 1) == 0x58);
        CHECK(irq.level);
        channel.read(kStatus, 1);
        CHECK(receive(512) == Bytes(512, sector));
        CHECK_FALSE(irq.level);
    }
}

TEST_CASE_METHOD(DiskBench, "a PIO write with a 48-bit address interrupts after its sector") {
    issue({0, 0, 0, 0, 0});
    issue({0, 1, 9, 0, 0, 0x40, 0x34});
    CHECK_FALSE(irq.level);
    send(Bytes(512, 0xaa));
    wait(Drive::kAccessTime);
    CHECK(irq.level);
    CHECK(littleEndian(disk->contents, 10 * 512 - 1, 2) == 0x0aaa);
}

// ATA/ATAPI-6, SET FEATURES: "Enable/disable write cache".
TEST_CASE_METHOD(DiskBench, "with its write cache off, a disk ends a write only once it is flushed") {
    CHECK(showsCacheOn());
    writeSector(1);
    CHECK(disk->flushed.empty());
    setFeature(0x82);
    CHECK(disk->flushed == disk->contents);
    writeBytes(channel, kControl, {4, 0});
    CHECK(!showsCacheOn());
    writeSector(2);
    CHECK(disk->flushed[9 * 512] == 2);
    issue({0, 1, 9, 0, 0, 0xe0, 0xca});
    startDma(Bytes{}.le(4, 0x2000).le(4, 0x8000'0200), 0x01);
    CHECK(disk->flushed[9 * 512] == 0);

    disk->failsFlushes = true;
    writeSector(3);
    CHECK(channel.read(kStatus, 1) == 0x51);
    SECTION("switched on") { setFeature(0x02); }
    SECTION("reset") { channel.reset(); }
    writeSector(4);
    CHECK(disk->flushed[9 * 512] == 3);
    setFeature(0x82);
    CHECK(channel.read(kStatus, 1) == 0x51);
    CHECK(showsCacheOn());
}

TEST_CASE_METHOD(DiskBench, "a disk flushes before it stands by") {
    writeSector(1);
    issue({0, 0, 0, 0, 0, 0xa0, GENERATE(u8{0xe0}, u8{0xe2})});
    CHECK(disk->flushed == disk->contents);
}

TEST_CASE("a disk shows its serial number, and on an old board its cache is always on") {
    CHECK(Bytes{}.add(std::span<const u8>{DiskBench{{.serial = "abc"}}.identity()}.subspan(20, 6)) ==
          Bytes{}.text("ba c  "));
    DiskBench old{{.isRevision2 = true}};
    old.setFeature(0x82);
    CHECK(old.channel.read(kStatus, 1) == 0x50);
    CHECK(old.showsCacheOn());
}

TEST_CASE_METHOD(DiskBench, "a disk refuses sectors that it lacks, protected writes and unknown commands") {
    disk->isProtected = true;
    for (const auto& [command, error] : {std::pair{Bytes{0, 2, 255, 0, 0, 0xe0, 0x20}, 0x10U},
                                         {Bytes{0, 1, 0, 0, 0, 0xe0, 0x30}, 4},
                                         {Bytes{0, 0, 0, 0, 0, 0xe0, 0xa1}, 4}}) {
        issue(command);
        CHECK(channel.read(kStatus, 1) == 0x51);
        CHECK(channel.read(1, 1) == error);
    }
}

// ATA/ATAPI-6, 8.15
TEST_CASE_METHOD(DiskBench, "a disk's identity has a checksum, and tells its place on the cable") {
    const Bytes words = identity();
    CHECK(words[510] == 0xa5);
    CHECK(std::accumulate(words.begin(), words.end(), 0) % 256 == 0);
    CHECK(littleEndian(words, 2 * 93, 2) == 0x400b);
}

// ATA-3, 5.2: the registers at the end of a command.
TEST_CASE_METHOD(DiskBench, "a disk shows the last sector that it reached, or the first that it lacks") {
    issue({0, 3, 7, 0, 0, 0xe0, 0x40});
    CHECK(channel.read(2, 4) == 0x0900);
    issue({0, 2, 63, 0, 0, 0xa1, 0x40});
    CHECK(channel.read(3, 4) == 0xa200'0001);
    issue({0, 9, 250, 0, 0, 0xe0, 0x20});
    CHECK(channel.read(1, 4) == 0x0100'0910);
    issue({0, 0, 0, 0, 0, 0xe0, 0xf8});  // READ NATIVE MAX ADDRESS
    CHECK(channel.read(3, 4) == 0xe000'00ff);
    issue({0, 0, 1, 2, 3});
    issue({0, 0, 4, 5, 6, 0xe0, 0x27});
    CHECK(channel.read(3, 1) == 0xff);
    channel.write(kControl, 1, 0x80);
    CHECK(channel.read(3, 4) == 0xe000'0000);
}

TEST_CASE_METHOD(DiskBench, "a disk checks seeks, geometries, transfer modes and the key of SMART") {
    for (const auto& [command, error] : {std::pair{Bytes{0, 0, 255, 0, 0, 0xe0, 0x7f}, 0U},
                                         {{0, 0, 0, 1, 0, 0xe0, 0x70}, 0x10},
                                         {{0, 0, 0, 0, 0, 0xa0, 0x1f}, 0},
                                         {{0, 0, 0, 0, 0, 0xaf, 0x91}, 4},
                                         {{0, 1, 1, 0, 0, 0xa0, 0x40}, 0x10},
                                         {{3, 0x05, 0, 0, 0, 0xa0, 0xef}, 4},
                                         {{3, 0x0c, 0, 0, 0, 0xa0, 0xef}, 0},
                                         {{0xda, 0, 0, 0, 0, 0xa0, 0xb0}, 4},
                                         {{0xda, 0, 0, 0x4f, 0xc2, 0xa0, 0xb0}, 0},
                                         {{0xd9, 0, 0, 0x4f, 0xc2, 0xa0, 0xb0}, 0},
                                         {{0xda, 0, 0, 0x4f, 0xc2, 0xa0, 0xb0}, 4}}) {
        CAPTURE(command);
        issue(command);
        CHECK(channel.read(1, 1) == error);
    }
}

TEST_CASE_METHOD(DiskBench, "a disk's buffer reads back, and is no part of the medium") {
    const Bytes before = disk->contents;
    issue({0, 0, 0, 0, 0, 0xa0, 0xe8});
    send(Bytes(512, 0x5a));
    wait(Drive::kAccessTime);
    CHECK(irq.level);
    issue({0, 0, 0, 0, 0, 0xa0, 0xe4});
    CHECK(receive(512) == Bytes(512, 0x5a));
    CHECK(disk->contents == before);
}

// ATA/ATAPI-6, 6.11
TEST_CASE_METHOD(DiskBench, "a disk stands by when told or left alone, and sleeps until a reset") {
    const auto modeAfter = [this](u8 command, u8 count = 0) {
        issue({0, count, 0, 0, 0, 0xe0, command});
        issue({0, 1, 0, 0, 0, 0xe0, 0xe5});
        return channel.read(2, 1);
    };
    CHECK(modeAfter(GENERATE(0xe0, 0x94)) == 0);
    CHECK(modeAfter(0x40, 1) == 0xff);
    CHECK(modeAfter(0xe3, 2) == 0xff);
    wait(10s - 1ns);
    CHECK(modeAfter(0xe5) == 0xff);
    wait(1ns);
    CHECK(modeAfter(0xe5) == 0);
    modeAfter(0xe6);
    CHECK(channel.read(kStatus, 1) == 0x51);
    writeBytes(channel, kControl, {4, 0});
    CHECK(modeAfter(0xe5) == 0);
}

TEST_CASE_METHOD(DiskBench, "a soft reset undoes a disk's settings only if it is asked to") {
    const bool reverts = GENERATE(false, true);
    issue({0, 2, 0, 0, 0, 0xa0, 0xc6});
    setFeature(reverts ? 0xcc : 0x66);
    writeBytes(channel, kControl, {4, 0});
    CHECK(identity()[2 * 59] == (reverts ? 16 : 2));
}

TEST_CASE_METHOD(DiskBench, "only device 0 interrupts after a diagnostic") {
    channel.attach(1, std::make_unique<AtaDisk>(clock, disk, Drive::Options{}));
    channel.reset();
    issue({0, 0, 0, 0, 0, 0xb0, 0x90});
    CHECK(irq.level);
    CHECK(channel.read(1, 4) == 0x01'0101);
    channel.write(6, 1, 0xb0);
    CHECK_FALSE(irq.level);
}

TEST_CASE_METHOD(DiskBench, "the bus master scatters, and its status tells how the table fitted") {
    const auto [secondBytes, status] = GENERATE(table<u32, u32>({{768, 0b100}, {1024, 0b101}, {512, 0b000}}));
    issue({0, 2, 3, 0, 0, 0xe0, 0xc8});
    startDma(Bytes{}.le(4, 0x2000).le(4, 256).le(4, 0x3000).le(4, 0x8000'0000 | secondBytes), 0x09);
    CHECK(channel.read(kMaster + 2, 1) == status);
    CHECK(bytesAt(0x20ff, 2) == Bytes{3, 0});
    CHECK(bytesAt(0x30ff, 2) == Bytes{3, 4});
}

TEST_CASE_METHOD(DiskBench, "the bus master waits for PCI's permission, and then gathers") {
    bus.copyToGuest(0x2000, Bytes(512, 0x77));
    channel.dma().setEnabled(false);
    issue({0, 1, 1, 0, 0, 0xe0, 0xca});
    startDma(Bytes{}.le(4, 0x2000).le(4, 0x8000'0200), 0x01);
    CHECK(disk->contents[512] == 1);
    channel.dma().setEnabled(true);
    wait(Drive::kAccessTime);
    CHECK(disk->contents[512] == 0x77);
}

TEST_CASE_METHOD(CdBench, "a CD-ROM shows its signature after a reset, and its capacity") {
    writeBytes(channel, kControl, {4, 0});
    CHECK(channel.read(2, 4) == 0xeb14'0101);
    packet({0x25});
    CHECK(channel.read(2, 1) == 2);
    CHECK(channel.read(4, 2) == 8);
    CHECK(receive(8) == Bytes{0, 0, 0, 63, 0, 0, 8, 0});
    CHECK(channel.read(2, 1) == 3);
    packet({0x43, 0, 0, 0, 0, 0, 0, 0, 20});
    CHECK(receive(20) == Bytes{0, 18, 1, 1, 0, 0x14, 1, 0, 0, 0, 0, 0, 0, 0x14, 0xaa, 0, 0, 0, 0, 64});
}

TEST_CASE_METHOD(CdBench, "a CD-ROM reads by PIO and by DMA, and explains a failure") {
    const Bytes readSector2{0x28, 0, 0, 0, 0, 2, 0, 0, 1};
    packet(readSector2);
    wait(Drive::kAccessTime);
    CHECK(receive(2048).back() == 11);
    packet(readSector2, 1);
    startDma(Bytes{}.le(4, 0x2000).le(4, 0x8000'0800), 0x09);
    CHECK(bytesAt(0x27ff, 2) == Bytes{11, 0});

    packet({0x28, 0, 0, 0, 0, 64, 0, 0, 1});
    CHECK(channel.read(kStatus, 1) == 0x51);
    packet({0x03, 0, 0, 0, 18});
    const Bytes sense = receive(18);
    CHECK(Bytes{sense[2], sense[12]} == Bytes{0x05, 0x21});
}

template <typename Model>
struct AhciBench : BusBench {
    static constexpr u64 kIs = 0x110, kCmd = 0x118, kTfd = 0x120, kSig = 0x124, kCi = 0x138;
    static constexpr u64 kList = 0x1000, kReceived = 0x2000, kTable = 0x3000;

    std::shared_ptr<MemoryDisk> disk = std::make_shared<MemoryDisk>();
    AhciPort port{clock, bus}, empty{clock, bus};
    Ahci ahci{{&port, &empty, &empty, &empty, &empty, &empty}};

    AhciBench() {
        port.attach(std::make_unique<Model>(clock, disk, Drive::Options{}));
        ahci.connect(irq.line());
        port.reset();
        empty.reset();
        ahci.write(0x04, 4, 2);
        ahci.write(0x100, 8, kList);
        ahci.write(0x108, 8, kReceived);
        ahci.write(0x114, 4, ~0U);
        ahci.write(kCmd, 4, 0x11);
    }
    // In slot 3. Each region is an address and a length.
    void issue(u16 flags, Bytes fis, const Bytes& packet, const std::vector<std::pair<u64, u32>>& regions) {
        fis.align(0x40).add(packet).align(0x80);
        for (const auto& [address, length] : regions) {
            fis.le(8, address).zeros(4).le(4, length - 1);
        }
        bus.copyToGuest(kTable, fis);
        bus.copyToGuest(kList + 96, Bytes{}.le(2, flags | 5).le(2, regions.size()).zeros(4).le(8, kTable));
        ahci.write(kIs, 4, ~0U);
        ahci.write(kCi, 4, 1 << 3);
        for (int turn = 0; turn < 8; ++turn) {
            wait(Drive::kAccessTime);
        }
    }
    static Bytes request(u8 command, u8 sector = 0, u8 count = 0) {
        return {0x27, 0x80, command, 0, sector, 0, 0, 0x40, 0, 0, 0, 0, count};
    }
    u64 movedBytes() const { return littleEndian(bytesAt(kList + 100, 4), 0, 4); }
};

TEST_CASE_METHOD(AhciBench<AtaDisk>, "AHCI scatters and gathers sectors, by DMA and by PIO") {
    CHECK(ahci.read(kSig, 4) == 0x101);
    CHECK(ahci.read(0x128, 4) == 0x113);
    CHECK(ahci.read(0x1a8, 4) == 0);
    const bool isDma = GENERATE(false, true);
    issue(0, request(isDma ? 0x25 : 0x24, 7, 2), {}, {{0x4000, 510}, {0x5000, 600}});
    CHECK(bytesAt(0x5000, 4) == Bytes{7, 7, 8, 8});
    CHECK(movedBytes() == 1024);
    CHECK(ahci.read(kCi, 4) == 0);
    CHECK(ahci.read(kIs, 4) == (isDma ? 1 : 2));
    CHECK(bytesAt(kReceived + (isDma ? 0x40 : 0x20), 3) ==
          (isDma ? Bytes{0x34, 0x40, 0x50} : Bytes{0x5f, 0x60, 0x58}));
    CHECK(ahci.read(0x08, 4) == 1);
    CHECK(irq.level);
    ahci.write(kIs, 4, ~0U);
    CHECK_FALSE(irq.level);

    issue(0x40, request(isDma ? 0x35 : 0x34, 1, 1), {}, {{0x5002, 2}, {0x4000, 510}});
    CHECK(littleEndian(disk->contents, 511, 4) == 0x0708'0800);
    CHECK((ahci.read(kIs, 4) & 1) == 1);
}

TEST_CASE_METHOD(AhciBench<AtaDisk>, "a SATA disk's write cache can be switched off") {
    issue(0, {0x27, 0x80, 0xef, 0x82}, {}, {});
    issue(0x40, request(GENERATE(0x34, 0x35), 1, 2), {}, {{0x4000, 1024}});
    CHECK(disk->flushed == disk->contents);
    CHECK(disk->flushed[2 * 512] == 0);
}

TEST_CASE_METHOD(AhciBench<AtaDisk>, "after an error an AHCI port does nothing until it is restarted") {
    issue(0, request(0x25, 255, 2), {}, {{0x4000, 1024}});
    CHECK(ahci.read(kIs, 4) == 0x4000'0001);
    CHECK(ahci.read(kTfd, 4) == 0x1051);
    issue(0, request(0x25, 1, 2), {}, {{0x4000, 512}});
    CHECK(ahci.read(kCi, 4) == 1 << 3);
    CHECK(ahci.read(kIs, 4) == 0);
    ahci.write(kCmd, 4, 0x10);
    CHECK(ahci.read(kCi, 4) == 0);
    ahci.write(kCmd, 4, 0x11);
    issue(0, request(0x25, 1, 2), {}, {{0x4000, 512}});
    CHECK(bitSet(ahci.read(kIs, 4), 24));  // Overflow
    CHECK(bytesAt(0x41ff, 2) == Bytes{1, 0});
}

TEST_CASE_METHOD(AhciBench<AtapiCdrom>, "AHCI hands a packet to a CD-ROM drive") {
    CHECK(ahci.read(kSig, 4) == 0xeb14'0101);
    issue(0x20, request(0xa0), {0x28, 0, 0, 0, 0, 2, 0, 0, 1}, {{0x4000, 4096}});
    CHECK(movedBytes() == 2048);
    CHECK(bytesAt(0x47ff, 2) == Bytes{11, 0});
    CHECK(ahci.read(kTfd, 4) == 0x50);
    bus.copyToGuest(0x4000, Bytes(8).add({1, 6, 0, 9}).zeros(4));
    Bytes byDmaOrNot = request(0xa0);
    byDmaOrNot[3] = GENERATE(0, 1);
    issue(0x60, byDmaOrNot, {0x55, 0x10, 0, 0, 0, 0, 0, 0, 16}, {{0x4000, 16}});
    issue(0x20, byDmaOrNot, {0x5a, 0, 1, 0, 0, 0, 0, 0, 16}, {{0x5000, 16}});
    CHECK(bytesAt(0x5008, 4) == Bytes{1, 6, 0, 9});
}

}  // namespace

}  // namespace glassbox::test
