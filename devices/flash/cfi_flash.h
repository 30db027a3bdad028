#pragma once

#include <memory>

#include "emu/bus/device.h"
#include "emu/io/disk.h"

namespace glassbox::devices {

// A bank of NOR flash with Intel's command set (CFI 0001): two 16-bit chips side by side. Every operation
// finishes at once, and no block is ever locked. The contents lie in RAM, so that code can run from them.
class CfiFlash final : public emu::Device {
public:
    static constexpr u64 kBytes = 64 << 20;
    static constexpr u64 kBlockBytes = 256 << 10;
    static constexpr unsigned kWidth = 4;

    // `afterWork` comes with each write, which may take the host far longer than a step.
    // A `disk`, of kBytes, gives the contents at each reset and takes every change.
    CfiFlash(emu::Bus& bus, u64 base, u64 ramOffset, std::function<void()> afterWork,
             std::shared_ptr<emu::Disk> disk = nullptr);

    u64 read(u64 offset, unsigned bytes) override { return peek(offset, bytes); }
    void write(u64 offset, unsigned bytes, u64 value) override;
    u64 peek(u64 offset, unsigned bytes) override;

    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    static constexpr unsigned kBufferBytes = 4096;

    // What reads give, or what the next write is taken for. Reads then give the status.
    enum class Phase : u8 {
        Array,
        Identifier,
        Query,
        Status,
        ProgramData,
        EraseConfirm,
        LockConfirm,
        BufferCount,
        BufferData,
        BufferConfirm,
    };

    void obey(u8 command);
    void fillBuffer(u64 offset, unsigned bytes, u64 value);
    void program(u64 offset, std::span<const u8> bytes);
    void store(u64 offset, std::span<const u8> cells, u8 failure);
    void load();
    void finish(bool isWellFormed);
    void enter(Phase phase);

    emu::Bus& bus_;
    const u64 base_, ramOffset_;
    const emu::Bus::WindowId array_;
    const std::function<void()> afterWork_;
    const std::shared_ptr<emu::Disk> disk_;

    Phase phase_ = Phase::Array;
    u8 errors_ = 0;
    u64 writesLeft_ = 0;
    u64 bufferOffset_ = 0;
    std::vector<u8> buffer_;  // Empty until the first word says where it goes.
};

}  // namespace glassbox::devices
