#pragma once

#include "devices/ide/ata_disk.h"
#include "devices/ide/atapi_cdrom.h"
#include "devices/ide/ide_channel.h"
#include "tests/devices/pc_bench.h"

namespace glassbox::test {

using devices::AtaDisk, devices::AtapiCdrom, devices::Drive, devices::IdeChannel, devices::littleEndian;

inline constexpr u64 kStatus = 7, kControl = IdeChannel::kControlOffset,
                     kMaster = IdeChannel::kBusMasterOffset;

template <typename Model>
struct IdeBench : BusBench {
    std::shared_ptr<MemoryDisk> disk = std::make_shared<MemoryDisk>();
    IdeChannel channel{clock, bus, irq.line()};

    explicit IdeBench(const Drive::Options& options = {}) {
        channel.attach(0, std::make_unique<Model>(clock, disk, options));
        channel.reset();
    }
    // From the features register to the command.
    void issue(const Bytes& registers) {
        for (unsigned index = 0; index < registers.size(); ++index) {
            channel.write(1 + index, 1, registers[index]);
        }
    }
    Bytes receive(std::size_t count) {
        Bytes bytes;
        while (bytes.size() < count) {
            bytes.le(2, channel.read(0, 2));
        }
        return bytes;
    }
    void send(const Bytes& bytes) {
        for (unsigned at = 0; at < bytes.size(); at += 4) {
            channel.write(0, 4, littleEndian(bytes, at, 4));
        }
    }
    void startDma(const Bytes& table, u8 command) {
        bus.copyToGuest(0x1000, table);
        channel.write(kMaster + 4, 4, 0x1000);
        channel.write(kMaster, 1, command);
        wait(Drive::kAccessTime);
    }
    Bytes identity() {
        issue({0, 0, 0, 0, 0, 0xa0, 0xec});
        return receive(512);
    }
    bool showsCacheOn() { return bitSet(identity()[2 * 85], 5); }
    void setFeature(u8 feature) { issue({feature, 0, 0, 0, 0, 0xa0, 0xef}); }
    void writeSector(u8 filler) {
        issue({0, 1, 9, 0, 0, 0xe0, 0x30});
        send(Bytes(512, filler));
        wait(Drive::kAccessTime);
    }
    void packet(Bytes bytes, u8 features = 0) {
        issue({features, 0, 0, 0x00, 0x08, 0, 0xa0});
        send(bytes.align(12));
    }
};
using DiskBench = IdeBench<AtaDisk>;
using CdBench = IdeBench<AtapiCdrom>;

}  // namespace glassbox::test
