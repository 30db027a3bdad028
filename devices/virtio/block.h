#pragma once

#include "devices/storage/block_store.h"
#include "devices/virtio/function.h"
#include "emu/base/clock.h"

namespace glassbox::devices::virtio {

// 5.2: a disk. Requests stay in the queue until their time is up, so none is ever half done.
class Block final : public Function {
public:
    static constexpr std::chrono::microseconds kAccessTime{10};
    static constexpr u64 kSectorBytes = 512, kSerialBytes = 20;

    // Boards of revision 2 have no switch for the write cache, and cannot discard or write zeros.
    Block(emu::Bus& bus, emu::Clock& clock, BlockStore store, std::string serial, bool isRevision2 = false);

    Bytes configuration() const override;
    void configure(u64 offset, u8 value) override;
    void visitState(emu::StateVisitor& v) override;

private:
    static constexpr u64 kHasFlush = 1 << 9;

    enum class Status : u8 { Ok, IoError, Unsupported };
    struct Outcome {
        Status status;
        u64 filledBytes = 0;  // Of the writable buffers, from their start.
    };

    void restart() override;
    void onNotify(unsigned index) override;
    bool isReadyFor(unsigned index) const override;
    u32 serve(unsigned index, const Chain& chain) override;

    u64 sectorCount() const { return store_.blockCount(); }
    // 5.2.5.2: a driver that cannot flush gets no cache.
    bool settle() const { return (isCacheOn_ && hasAccepted(kHasFlush)) || disk_.flush(); }
    void finishAccess();
    Outcome execute(const Chain& chain);
    Status clear(const Buffers& request, bool isDiscard);
    bool transfer(u64 sector, u64 bytes, const std::function<bool(u64 done, std::span<u8> part)>& move);

    emu::Clock& clock_;
    const BlockStore store_;
    emu::Disk& disk_;
    const std::string serial_;
    const bool isRevision2_;
    emu::Timer access_;
    bool isCacheOn_ = true;
    // These last for one access.
    u64 bytesMoved_ = 0;
    std::vector<u8> scratch_;
};

}  // namespace glassbox::devices::virtio
