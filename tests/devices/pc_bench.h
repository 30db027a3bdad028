#pragma once

#include <catch2/catch.hpp>

#include "devices/bytes.h"
#include "emu/io/disk.h"
#include "tests/devices/bench.h"

namespace glassbox::test {

using namespace std::chrono_literals;
using devices::Bytes;

// A bench with a bus that has a little RAM at address 0.
struct BusBench : Bench {
    static constexpr u64 kRamBytes = 1 << 20;

    explicit BusBench(u64 spareBytes = 0) : ram(kRamBytes + spareBytes) { bus.mapRam(0, kRamBytes); }

    Bytes bytesAt(u64 address, std::size_t count) const {
        Bytes bytes(count);
        bus.copyFromGuest(address, bytes);
        return bytes;
    }

    emu::Ram ram;
    emu::Bus bus{ram};
};

// Each byte starts as the number of its 512-byte sector.
struct MemoryDisk final : emu::Disk {
    Bytes contents, flushed;
    bool isProtected = false, failsFlushes = false;

    explicit MemoryDisk(unsigned sectors = 256) {
        for (unsigned sector = 0; sector < sectors; ++sector) {
            contents.text("", 512, sector);
        }
    }
    u64 size() const override { return contents.size(); }
    bool isReadOnly() const override { return isProtected; }
    bool read(u64 offset, std::span<u8> into) override {
        std::copy_n(&contents.at(offset), into.size(), into.begin());
        return true;
    }
    bool write(u64 offset, std::span<const u8> bytes) override {
        std::ranges::copy(bytes, &contents.at(offset));
        return true;
    }
    bool flush() override {
        flushed = contents;
        return !failsFlushes;
    }
};

inline void writeBytes(emu::BusTarget& device, u64 offset, std::initializer_list<u8> bytes) {
    for (const u8 byte : bytes) {
        device.write(offset, 1, byte);
    }
}

inline Bytes readBytes(emu::BusTarget& device, u64 offset, std::size_t count) {
    Bytes bytes;
    while (bytes.size() < count) {
        bytes.le(1, device.read(offset, 1));
    }
    return bytes;
}

}  // namespace glassbox::test
