#pragma once

#include "devices/ide/drive.h"

namespace glassbox::devices {

// A CD-ROM drive (SFF-8020i and MMC) that holds one data track, or nothing if the medium is null.
class AtapiCdrom final : public Drive {
public:
    static constexpr u32 kSectorBytes = 2048;

    using Drive::Drive;

    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    using Packet = std::span<const u8>;
    enum class Sense : u16 {  // The key, then the additional code.
        None = 0,
        NoMedium = 0x023a,
        ReadError = 0x0311,
        UnknownCommand = 0x0520,
        OutOfRange = 0x0521,
        InvalidField = 0x0524,
        RemovalPrevented = 0x0553,
    };

    void showSignature() override;
    bool execute(u8 command) override;
    void executePacket(Packet packet) override;
    void announceBlock(u32 bytes) override;
    void conclude(bool succeeded, bool byProgrammedInput) override;

    bool hasDisc() const { return medium() != nullptr && !isOpen_; }
    u32 sectorCount() const;
    void complete(Sense sense = Sense::None);
    void answer(Bytes reply, u64 mostBytes);

    void succeed(Packet) { complete(); }
    void requestSense(Packet packet);
    void inquire(Packet packet);
    void startOrStop(Packet packet);
    void lock(Packet packet);
    void readCapacity(Packet packet);
    void readSectors(Packet packet);
    void readToc(Packet packet);
    void getConfiguration(Packet packet);
    void getEvent(Packet packet);
    void senseMode(Packet packet);

    u32 blockBytes_ = 0;  // For the packet in hand.
    Sense sense_ = Sense::None;
    bool isInPacket_ = false, isLocked_ = false, isOpen_ = false;
};

}  // namespace glassbox::devices
