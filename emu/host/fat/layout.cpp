#include "emu/host/fat/layout.h"

#include <algorithm>
#include <array>

#include "emu/base/input_error.h"

namespace glassbox::emu::fat {

namespace {

constexpr unsigned kPartitionTable = 0x1be, kSignatureOffset = 510;
constexpr u16 kSignature = 0xaa55;
constexpr u32 kDiskSerial = 0xbe1a'fdfa, kVolumeSerial = 0xfabe'1afd;  // As in QEMU.
constexpr unsigned kInfoSector = 1, kBackupSector = 6;

// int 18h, which makes the BIOS try its next device, and then a halt.
constexpr std::array<u8, 5> kBootCode{0xcd, 0x18, 0xf4, 0xeb, 0xfd};

}  // namespace

u32 load(std::span<const u8> bytes, u64 offset, unsigned width) {
    u32 value = 0;
    for (unsigned index = 0; index < width; ++index) {
        value |= u32{bytes[offset + index]} << 8 * index;
    }
    return value;
}

void store(std::span<u8> bytes, u64 offset, unsigned width, u32 value) {
    for (unsigned index = 0; index < width; ++index) {
        bytes[offset + index] = value >> 8 * index;
    }
}

Layout Layout::of(const FolderName& name) {
    if (name.isFloppy) {
        switch (name.bits) {
            case 0: return {12, 80, 2, 36, 0, 2, 1, 9, 240};
            case 12: return {12, 80, 2, 18, 0, 1, 1, 9, 224};
            case 16: return {16, 80, 2, 36, 0, 1, 1, 23, 240};
            default: throw InputError("a floppy is too small for FAT32");
        }
    }
    switch (name.bits) {
        case 12: return {12, 64, 16, 63, 63, 16, 1, 12, 512};
        case 32: return {32, 1024, 16, 63, 63, 8, 32, 1008, 0};
        default: return {16, 1024, 16, 63, 63, 16, 1, 252, 512};
    }
}

u32 Layout::linkAt(std::span<const u8> fat, u32 cluster) const {
    const u32 first = cluster * bits;
    return (load(fat, first / 8, bits == 32 ? 4 : 2) >> first % 8) & endMark();
}

void Layout::setLink(std::span<u8> fat, u32 cluster, u32 value) const {
    const u32 first = cluster * bits, width = bits == 32 ? 4 : 2;
    const u32 others = load(fat, first / 8, width) & ~(endMark() << first % 8);
    store(fat, first / 8, width, others | value << first % 8);
}

void Layout::writePartitionTable(std::span<u8> sector) const {
    const auto placeOf = [this](u32 number) {
        const u32 cylinder = number / trackSectors / heads;
        return number / trackSectors % heads | (number % trackSectors + 1) << 8 | cylinder >> 8 << 14 |
               cylinder % 256 << 16;
    };
    std::ranges::copy(kBootCode, sector.begin());
    store(sector, 0x1b8, 4, kDiskSerial);
    const std::span partition = sector.subspan(kPartitionTable);
    partition[0] = 0x80;  // Active
    store(partition, 1, 3, placeOf(firstSector));
    partition[4] = bits == 12 ? 0x01 : bits == 16 ? 0x06 : 0x0b;
    store(partition, 5, 3, placeOf(diskSectors() - 1));
    store(partition, 8, 4, firstSector);
    store(partition, 12, 4, diskSectors() - firstSector);
    store(sector, kSignatureOffset, 2, kSignature);
}

void Layout::writeBootSector(std::span<u8> sector) const {
    const u32 sectors = diskSectors() - firstSector, serial = serialOffset(), code = serial + 23;
    store(sector, 0, 3, 0x90'00'eb | (code - 2) << 8);  // A jump to the code.
    std::ranges::copy(std::string_view{"MSWIN4.1"}, &sector[3]);
    store(sector, 11, 2, kSectorBytes);
    sector[13] = clusterSectors;
    store(sector, 14, 2, reservedSectors);
    sector[16] = 2;  // FATs
    store(sector, 17, 2, rootEntries);
    store(sector, sectors <= UINT16_MAX ? 19 : 32, sectors <= UINT16_MAX ? 2 : 4, sectors);
    sector[21] = media();
    store(sector, bits == 32 ? 36 : 22, 2, fatSectors);
    store(sector, 24, 2, trackSectors);
    store(sector, 26, 2, heads);
    store(sector, 28, 4, firstSector);
    if (bits == 32) {
        store(sector, 44, 4, kFirstCluster);
        store(sector, 48, 2, kInfoSector);
        store(sector, 50, 2, kBackupSector);
    }
    sector[serial - 3] = firstSector == 0 ? 0 : 0x80;  // The BIOS's number for the drive.
    sector[serial - 1] = 0x29;                         // The next three fields are there.
    store(sector, serial, 4, kVolumeSerial);
    std::ranges::copy(std::string(kLabel) + "FAT" + std::to_string(bits) + "   ", &sector[serial + 4]);
    std::ranges::copy(kBootCode, &sector[code]);
    store(sector, kSignatureOffset, 2, kSignature);
}

std::vector<u8> Layout::header(u32 freeClusters) const {
    std::vector<u8> bytes(fatOffset(0));
    const auto sector = [&](u32 number) {
        return std::span{bytes}.subspan(u64{firstSector + number} * kSectorBytes, kSectorBytes);
    };
    if (firstSector != 0) {
        writePartitionTable(bytes);
    }
    writeBootSector(sector(0));
    if (bits == 32) {
        const std::span info = sector(kInfoSector);
        std::ranges::copy(std::string_view{"RRaA"}, &info[0]);
        std::ranges::copy(std::string_view{"rrAa"}, &info[484]);
        store(info, 488, 4, freeClusters);
        store(info, 492, 4, UINT32_MAX);  // No hint where they are.
        store(info, kSignatureOffset, 2, kSignature);
        std::ranges::copy(sector(0), sector(kBackupSector).begin());
        std::ranges::copy(info, sector(kBackupSector + kInfoSector).begin());
    }
    return bytes;
}

bool Layout::isDescribedBy(std::span<const u8> found) const {
    const std::vector<u8> own = header(0);
    const auto agrees = [&](u64 first, u64 end) {
        return std::equal(own.begin() + first, own.begin() + end, found.begin() + first);
    };
    const u64 boot = u64{firstSector} * kSectorBytes, serial = boot + serialOffset();
    return (firstSector == 0 || agrees(kPartitionTable + 8, kSectorBytes)) && agrees(boot + 11, serial - 3) &&
           agrees(serial, serial + 4);
}

}  // namespace glassbox::emu::fat
