#pragma once

#include <array>

#include "devices/scsi/command_set.h"
#include "devices/storage/block_store.h"

namespace glassbox::devices::scsi {

// A disk (SBC-3) with a write cache and thin provisioning.
class HardDisk final : public CommandSet {
public:
    HardDisk(Link& link, BlockStore store, std::string serial, bool isRemovable = false)
        : CommandSet(link, std::move(serial)), store_(std::move(store)), isRemovable_(isRemovable) {}

    void execute(Packet packet) override;
    bool readMedium(u64 offset, std::span<u8> into) override { return store_.disk().read(offset, into); }
    Sense takeParameters(std::span<const u8> list) override;
    Sense writeMedium(u64 offset, std::span<const u8> bytes, bool isLast) override;
    std::string describe() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override { v("packet", packet_)("isCacheOn", isCacheOn_); }

private:
    static constexpr u64 kMostTransferBytes = 1 << 30;
    static constexpr u32 kMostSameBlocks = 0xffff, kMostUnmapRanges = 255, kMostUnmapBlocks = 1 << 21;

    struct Range {
        u64 first, count;
    };

    // hard_disk.cpp: the blocks.
    Range range() const;
    // Fails the command, and returns false, unless the disk has the range and it is not too long.
    bool checkRange(u64 mostBlocks);
    bool asksForMedium() const;
    Sense settle();
    void succeed() { complete(); }
    void read();
    void write();
    void verify();
    void seek();
    void synchronize();
    void startOrStop();
    void format();
    void askForPattern();
    Sense writeSame(std::span<const u8> block);
    void askForRanges() { link().receiveParameters(bigEndian(packet_, 7, 2)); }
    Sense unmap(std::span<const u8> list);

    // hard_disk_settings.cpp: what it tells of itself.
    void requestSense() { answer(senseData(link().lastSense()), packet_[4]); }
    void inquire();
    void readCapacity10();
    void readCapacity16();
    void readFormatCapacities();
    std::vector<ModePage> modePages() const;
    void senseMode();
    void selectMode() { askForModePages(packet_); }
    Sense takePages(std::span<const u8> list);

    const BlockStore store_;
    const bool isRemovable_;
    std::array<u8, 16> packet_{};  // The command in hand.
    bool isCacheOn_ = true;
};

}  // namespace glassbox::devices::scsi
