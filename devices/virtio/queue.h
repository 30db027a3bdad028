#pragma once

#include <optional>
#include <stdexcept>
#include <vector>

#include "emu/bus.h"

// Virtual I/O Device (VIRTIO) 1.1. Section numbers in this folder are that specification's.
namespace glassbox::devices::virtio {

// The driver has broken a rule, and the device cannot go on until it is reset.
struct DriverError : std::runtime_error {
    using runtime_error::runtime_error;
};

// One request: buffers that the device reads, and then buffers that it writes. All of them lie in RAM.
struct Chain {
    struct Buffer {
        u64 address;
        u32 bytes;
    };

    u16 head;
    std::vector<Buffer> readable, writable;

    // The readable buffers, joined. Throws DriverError if they hold more than `mostBytes`.
    std::vector<u8> read(const emu::Bus& bus, u64 mostBytes) const;
};

// 2.6: a split virtqueue. The transport sets its fields, and nothing in them or in RAM is trusted: each
// method does bounded work, or throws DriverError.
struct Queue {
    static constexpr u32 kMostEntries = 256;

    u32 size = kMostEntries;
    bool isReady = false;
    u64 descriptors = 0, availableRing = 0, usedRing = 0;
    u16 nextAvailable = 0, nextUsed = 0;

    // 2.6.2: the three parts in one block, with the used ring at a multiple of `alignment`.
    void layOutLegacy(u64 address, u32 alignment);
    // Every request that has come since the last call.
    std::vector<Chain> takeAll(const emu::Bus& bus);
    // Returns whether the driver wants an interrupt.
    bool giveBack(emu::Bus& bus, const Chain& chain, u32 bytesWritten);

    void visitState(emu::StateVisitor& v);

private:
    void checkSize() const;
    Chain follow(const emu::Bus& bus, u16 head) const;
};

}  // namespace glassbox::devices::virtio
