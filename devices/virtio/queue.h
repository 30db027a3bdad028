#pragma once

#include <stdexcept>
#include <vector>

#include "devices/bytes.h"
#include "emu/bus/dma_port.h"

// Virtual I/O Device (VIRTIO) 1.1. Section numbers in this folder are that specification's.
namespace glassbox::devices::virtio {

// The driver has broken a rule, and the device cannot go on until it is reset.
struct DriverError : std::runtime_error {
    using runtime_error::runtime_error;
};

// Buffers in RAM, taken as one run of bytes, since a driver may cut a message anywhere (2.6.4).
class Buffers {
public:
    explicit Buffers(const emu::DmaPort& dma) : dma_(dma) {}

    void add(u64 address, u32 bytes);
    u64 size() const { return size_; }

    // These throw DriverError if the buffers are too short.
    void read(u64 offset, std::span<u8> into) const;
    void write(u64 offset, std::span<const u8> bytes) const;
    // Throws DriverError if they hold more than `mostBytes`.
    Bytes readAll(u64 mostBytes) const;

private:
    struct Piece {
        u64 address, bytes;
    };

    template <typename Byte>
    void forEachPiece(u64 offset, std::span<Byte> bytes, auto visit) const;

    const emu::DmaPort& dma_;
    std::vector<Piece> pieces_;
    u64 size_ = 0;
};

// One request: what the device reads, and then where it writes.
struct Chain {
    u16 head;
    Buffers readable, writable;
};

// 2.6: a split virtqueue. The transport sets its fields, and nothing in them or in RAM is trusted: each
// method does bounded work, or throws DriverError.
struct Queue {
    static constexpr u32 kMostEntries = 256, kMostIndirectEntries = 1024;

    u32 size = kMostEntries;
    bool isReady = false;
    u64 descriptors = 0, availableRing = 0, usedRing = 0;
    u32 alignment = 4096, pageNumber = 0;  // Legacy only.
    u16 nextAvailable = 0, nextUsed = 0;

    // 2.6.2: starts afresh with the three parts in one block, or stops if the page's number is zero.
    void layOutLegacy(u32 number, u32 pageBytes);
    // How many requests the driver has offered and the device has not taken.
    unsigned waiting(const emu::DmaPort& dma) const;
    Chain take(const emu::DmaPort& dma, bool allowsIndirect);
    // Returns whether the driver wants an interrupt.
    bool giveBack(const emu::DmaPort& dma, const Chain& chain, u32 bytesWritten);

    void visitState(emu::StateVisitor& v);
};

}  // namespace glassbox::devices::virtio
