#pragma once

#include <array>
#include <memory>

#include "devices/bytes.h"
#include "devices/ide/power_mode.h"
#include "emu/base/clock.h"
#include "emu/bus/guest_log.h"
#include "emu/io/disk.h"

namespace glassbox::devices {

// What a disk and a packet device share (ATA/ATAPI-6): the task file, and the protocols that move data.
// Each access to the medium takes kAccessTime, and all else is immediate.
class Drive {
public:
    static constexpr std::chrono::microseconds kAccessTime{20};
    // Commands that the controller must know too.
    static constexpr u8 kDeviceReset = 0x08, kDiagnose = 0x90;
    // The command block's registers. The first is the data port.
    enum Register : u8 { kFeatures = 1, kCount, kLbaLow, kLbaMid, kLbaHigh, kDevice, kCommand };
    enum Status : u8 {
        kError = 1 << 0,
        kDataRequest = 1 << 3,
        kSeekComplete = 1 << 4,
        kReady = 1 << 6,
        kBusy = 1 << 7
    };

    struct Options {
        // With none, it is named by its place on the cable, as on boards of revision 2.
        std::string serial;
        // The drives of those boards know fewer commands and check less, which their recordings rely on.
        bool isRevision2 = false;
        bool takesDiscards = false;  // A disk then has TRIM.
    };

    Drive(emu::Clock& clock, std::shared_ptr<emu::Disk> medium, Options options);
    virtual ~Drive() = default;

    // For the channel. `changed` is called when the drive has moved on by itself.
    void connect(const emu::GuestLog& log, std::function<void()> changed);
    u8 readRegister(unsigned index, bool showsPrevious) const;
    void writeRegister(unsigned index, u8 value);
    u8 status() const { return status_; }
    bool wantsInterrupt() const { return wantsInterrupt_; }
    void acknowledge() { wantsInterrupt_ = false; }
    void startCommand(u8 command);
    // Abandons any command, and shows the device's signature.
    void softReset();
    // Device 0 speaks for both.
    void diagnose(bool isDevice0 = true) {
        softReset();
        wantsInterrupt_ = isDevice0 || isRevision2();
    }
    // Whether, as device 0, it shows its registers in place of those of an absent device 1 (9.16.1).
    virtual bool standsInForDevice1() const { return true; }
    u32 peekData(unsigned bytes) const {
        return phase_ == Phase::In ? littleEndian(block_, position_, bytes) : 0;
    }
    void finishDataRead(unsigned bytes);
    void writeData(unsigned bytes, u32 value);

    // For a SATA port, which moves whole blocks. Such a drive offers Ultra DMA too.
    void useSerialLink() { isSerial_ = true; }
    std::span<const u8> offeredBlock() const { return phase_ == Phase::In ? block_ : std::span<const u8>{}; }
    u32 wantedBytes() const { return phase_ == Phase::Out ? block_.size() : 0; }
    bool wantsPacket() const { return phase_ == Phase::Out && transfer_.kind == Kind::Packet; }
    void abort() { finish(kAborted); }

    // For the bus master: how much is left to move, and a part of it, to or from `memory`.
    u64 dmaBytesLeft() const { return phase_ == Phase::Dma ? transfer_.bytes : 0; }
    bool dmaWritesMemory() const { return !transfer_.isFromHost(); }
    void moveByDma(std::span<u8> memory);

    virtual void reset();
    virtual void visitState(emu::StateVisitor& v);

protected:
    enum class Kind : u8 { Reply, Read, Write, Packet, Parameters };
    struct Transfer {
        u64 offset = 0;  // In the medium, the reply or the parameters.
        u64 bytes = 0;
        u32 blockBytes = 0;  // Between two interrupts. With none, it goes by DMA.
        Kind kind = Kind::Reply;
        std::array<u8, 3> padding{};

        bool isFromHost() const { return kind == Kind::Write || kind == Kind::Parameters; }
    };
    static constexpr u8 kAborted = 1 << 2, kSectorNotFound = 1 << 4, kUncorrectable = 1 << 6;  // Errors
    static constexpr u32 kIdentityBytes = 512, kPacketBytes = 12;
    // Commands that both kinds of device know.
    static constexpr u8 kIdentifyDevice = 0xec, kFlushCache = 0xe7;
    using Identity = std::array<u16, kIdentityBytes / 2>;

    emu::Disk* medium() const { return medium_.get(); }
    bool isRevision2() const { return options_.isRevision2; }
    bool takesDiscards() const { return options_.takesDiscards; }
    const Transfer& transfer() const { return transfer_; }
    bool isCacheOn() const { return isCacheOn_; }
    const emu::GuestLog& log() const { return *log_; }
    // A register's latest value, with the one before it in the high byte.
    u16& taskFile(Register index) { return taskFile_[index]; }
    virtual void showSignature();
    // Of the settings that SET FEATURES can make a soft reset undo.
    virtual void restoreDefaults();
    // For Kind::Read.
    virtual bool readMedium(u64 offset, std::span<u8> into) { return medium_->read(offset, into); }
    PowerMode& power() { return power_; }

    void begin(const Transfer& transfer);
    void beginReply(Bytes reply, u32 blockBytes);
    // Data from the host that is not for the medium. It is there when the transfer concludes.
    void beginParameters(u32 bytes, u32 blockBytes);
    std::span<const u8> parameters() const { return reply_; }
    // Fills in the words that all devices share.
    void sendIdentity(Identity words, std::string_view model);
    // Ends the command with an interrupt, and with this in the error register.
    void finish(u8 error = 0);
    void interrupt() { wantsInterrupt_ = true; }

private:
    enum class Phase : u8 { Idle, In, Out, Dma, Fetching, Storing };

    // Returns false for a command that it does not know.
    virtual bool execute(u8 command) = 0;
    virtual void executePacket(std::span<const u8>) {}
    virtual void announceBlock(u32) {}
    // The data has all moved, or the medium has failed.
    virtual void conclude(bool succeeded, bool byProgrammedInput) = 0;

    bool isTransferSound() const;
    bool executeCommon(u8 command);
    bool changePowerMode(u8 command);
    bool flush() { return medium_ == nullptr || medium_->flush(); }
    bool setFeature();
    bool setTransferMode(u8 mode);
    bool switchCache(bool isOn);
    bool fetch(std::span<u8> into);
    bool store(std::span<const u8> bytes);
    void enter(Phase phase);
    void offerBlock();
    void requestBlock();
    void finishAccess();

    emu::Clock& clock_;
    std::shared_ptr<emu::Disk> medium_;
    const Options options_;
    const emu::GuestLog* log_ = nullptr;
    std::function<void()> changed_;
    emu::Timer access_;
    std::array<u16, kCommand> taskFile_{};
    Transfer transfer_;
    std::vector<u8> reply_, block_;
    u32 position_ = 0;  // In the block.
    Phase phase_ = Phase::Idle;
    u8 status_ = 0, error_ = 0, dmaMode_ = 0;
    bool wantsInterrupt_ = false;
    bool isCacheOn_ = true;
    bool revertsAtSoftReset_ = false;
    PowerMode power_{clock_};
    bool isSerial_ = false;
};

}  // namespace glassbox::devices
