// How a port works through its command list (sections 4.2 and 5).

#include <algorithm>
#include <bit>
#include <utility>

#include "devices/ahci/ahci_port.h"
#include "devices/ahci/fis.h"

namespace glassbox::devices {

namespace {

constexpr u64 kHeaderBytes = 32, kMovedOffset = 4, kTableOffset = 8;
constexpr u64 kPacketOffset = 0x40, kRegionsOffset = 0x80, kRegionBytes = 16;
constexpr u32 kIsAtapi = 1 << 5, kClearsBusy = 1 << 10;  // In a header.
constexpr u8 kSoftReset = 1 << 2;
constexpr u64 kMostBytesAtOnce = 4 << 20;

}  // namespace

u64 AhciPort::headerAddress() const { return (u64{listHigh_} << 32 | listLow_) + lastSlot_ * kHeaderBytes; }

void AhciPort::schedule() {
    if (issued_ != 0 && progress_.slot == kNoSlot && !hasFailed_ && hasLink() && !timer_.isSet()) {
        timer_.fireAt(clock_.now() + Drive::kAccessTime);
    }
}

void AhciPort::work() {
    if (!dma_.isEnabled()) {
        return fail(kHostBusFatal, "the controller is not a bus master");
    }
    if (progress_.slot == kNoSlot) {
        begin();
    } else {
        proceed();
    }
}

void AhciPort::begin() {
    // Slots take turns.
    lastSlot_ = (lastSlot_ + std::countr_zero(std::rotr(issued_, static_cast<int>(lastSlot_)))) % kSlotCount;
    std::array<u8, kHeaderBytes> header{};
    dma_.read(headerAddress(), header);
    progress_ = {littleEndian(header, kTableOffset, 8) & ~u64{0x7f}, lastSlot_,
                 static_cast<u32>(littleEndian(header, 0, 4))};
    std::array<u8, fis::kBytes> request{};
    dma_.read(progress_.table, request);
    if (request[fis::kType] != fis::kToDevice) {
        return fail(kTaskFileError, "a command does not begin with a register FIS");
    }
    if ((request[fis::kFlags] & fis::kIsCommand) == 0) {
        if ((request[fis::kControl] & kSoftReset) == 0) {
            takeSignature();
        } else if ((progress_.header & kClearsBusy) == 0) {
            taskFile_ = Drive::kBusy;
            return;  // A drive in reset does not answer.
        }
        return release();
    }
    for (const fis::Field& field : fis::kTaskFile) {
        drive_->writeRegister(field.index, field.highOffset != 0 ? request[field.highOffset] : 0);
        drive_->writeRegister(field.index, request[field.offset]);
    }
    taskFile_ = Drive::kBusy;
    const u8 code = request[fis::kCommandOrStatus];
    if (code == Drive::kDiagnose) {
        drive_->diagnose();
    } else {
        drive_->startCommand(code);
    }
    if (drive_->wantsPacket()) {
        Bytes packet(drive_->wantedBytes());
        dma_.read(progress_.table + kPacketOffset, packet);
        sendBlock(packet);
    }
    proceed();
}

void AhciPort::sendBlock(std::span<const u8> block) {
    for (unsigned at = 0; at < block.size(); at += 4) {
        drive_->writeData(4, littleEndian(block, at, 4));
    }
}

// Moves what the drive is ready for. A busy drive calls again.
void AhciPort::proceed() {
    Bytes data;
    bool fits = true;
    if (const u64 left = drive_->dmaBytesLeft(); left != 0) {
        data.resize(std::min(left, kMostBytesAtOnce));
        if (drive_->dmaWritesMemory()) {
            drive_->moveByDma(data);
            fits = moveData(data, true);
        } else if ((fits = moveData(data, false))) {
            drive_->moveByDma(data);
        }
    } else if (!drive_->offeredBlock().empty()) {
        progress_.pioBytes = data.add(drive_->offeredBlock()).size();
        fits = moveData(data, true);
        drive_->finishDataRead(data.size());
    } else if (drive_->wantedBytes() != 0) {
        data.resize(progress_.pioBytes = drive_->wantedBytes());
        if ((fits = moveData(data, false))) {
            sendBlock(data);
        }
    }
    if (!fits) {
        fail(kOverflow, "a command has more data than its table describes");
    } else if (drive_->dmaBytesLeft() != 0) {
        timer_.fireAt(clock_.now() + Drive::kAccessTime);
    } else if ((drive_->status() & Drive::kBusy) == 0) {
        complete();
    }
}

// Returns false if the regions end first.
bool AhciPort::moveData(std::span<u8> data, bool toMemory) {
    while (!data.empty() && progress_.region < progress_.header >> 16) {
        std::array<u8, kRegionBytes> region{};
        dma_.read(progress_.table + kRegionsOffset + progress_.region * kRegionBytes, region);
        const u64 address = (littleEndian(region, 0, 8) & ~u64{1}) + progress_.regionOffset;
        const u64 length = (bitField(littleEndian(region, 12, 4), 0, 22) | 1) + 1;
        const u64 room = length - std::min<u64>(length, progress_.regionOffset);
        const std::span<u8> part = data.first(std::min<u64>(room, data.size()));
        if (toMemory) {
            dma_.write(address, part);
        } else {
            dma_.read(address, part);
        }
        data = data.subspan(part.size());
        progress_.movedBytes += part.size();
        progress_.regionOffset += part.size();
        if (part.size() == room) {
            ++progress_.region;
            progress_.regionOffset = 0;
            events_ |= bitSet(region.back(), 7) ? u32{kRegionDone} : 0;
        }
    }
    dma_.write(headerAddress() + kMovedOffset, Bytes{}.le(4, progress_.movedBytes));
    return data.empty();
}

void AhciPort::fail(Event cause, std::string_view message) {
    log().error("{}", message);
    events_ |= cause;
    drive_->abort();
    complete();
}

// After an ATA read by PIO, the last setup FIS has told the status already.
void AhciPort::complete() {
    hasFailed_ = (drive_->status() & Drive::kError) != 0;
    const bool wasPio = progress_.pioBytes != 0 && !hasFailed_;
    if (wasPio) {
        receiveFis(fis::kPioSetup, true);
    }
    if (!wasPio || isWrite() || (progress_.header & kIsAtapi) != 0) {
        receiveFis(fis::kToHost, true);
    }
    if (hasFailed_) {
        progress_ = {};
        raise(kTaskFileError);
    } else {
        release();
    }
}

void AhciPort::release() {
    issued_ &= ~(1U << std::exchange(progress_, {}).slot);
    lastSlot_ = issued_ != 0 ? (lastSlot_ + 1) % kSlotCount : lastSlot_;
    schedule();
}

}  // namespace glassbox::devices
