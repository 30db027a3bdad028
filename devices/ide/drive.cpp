#include "devices/ide/drive.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace glassbox::devices {

namespace {

constexpr u8 kIdle = Drive::kReady | Drive::kSeekComplete;
constexpr u8 kDiagnosticPassed = 1, kSelectsDevice1 = 1 << 4;
constexpr u8 kStandbyNow = 0xe0, kIdleNow = 0xe1, kStandby = 0xe2, kIdleLater = 0xe3, kCheckPowerMode = 0xe5,
             kSleep = 0xe6, kSetFeatures = 0xef;
// ATA-3 has a second code for each of these, from 94h on.
constexpr u8 kFirstOldPowerCode = 0x94;
constexpr std::array kPowerCommands{kStandbyNow, kIdleNow, kStandby, kIdleLater, kCheckPowerMode, kSleep};
// Transfer modes.
constexpr u8 kDefaultPioWithoutIordy = 0x01, kSlowestPio = 0x08, kFastestPio = 0x0c, kMultiwordDma = 0x20,
             kUltraDma = 0x40;
constexpr u8 kMultiwordModes = 3, kUltraModes = 6;

// Text has its first letter in the high byte of a word.
void storeText(std::span<u16> words, std::string_view text) {
    const Bytes padded = Bytes{}.text(text, 2 * words.size(), ' ');
    for (unsigned index = 0; index < words.size(); ++index) {
        words[index] = bigEndian(padded, 2 * index, 2);
    }
}

// Word 255: its last byte brings the sum of all to zero.
void sign(Bytes& identity) {
    identity[identity.size() - 2] = 0xa5;
    identity.back() = -std::accumulate(identity.begin(), identity.end() - 1, 0);
}

}  // namespace

Drive::Drive(emu::Clock& clock, std::shared_ptr<emu::Disk> medium, Options options)
    : clock_(clock),
      medium_(std::move(medium)),
      options_(std::move(options)),
      access_(clock, [this] { finishAccess(); }) {}

void Drive::connect(const emu::GuestLog& log, std::function<void()> changed) {
    log_ = &log;
    changed_ = std::move(changed);
}

void Drive::reset() {
    taskFile_ = {};
    revertsAtSoftReset_ = false;
    power_.reset();
    restoreDefaults();
    softReset();
}

void Drive::restoreDefaults() {
    isCacheOn_ = true;
    dmaMode_ = isSerial_ ? kUltraDma + kUltraModes - 1 : kMultiwordDma + kMultiwordModes - 1;
}

void Drive::visitState(emu::StateVisitor& v) {
    v("access", access_)("taskFile", taskFile_)("transfer", transfer_)("reply", reply_)("block", block_);
    v("position", position_)("phase", phase_)("status", status_)("error", error_)("dmaMode", dmaMode_);
    v("wantsInterrupt", wantsInterrupt_);
    if (!isRevision2()) {
        v("isCacheOn", isCacheOn_)("revertsAtSoftReset", revertsAtSoftReset_)("power", power_);
    }
    v.require(phase_ == Phase::Idle || isTransferSound());
    v.require(!access_.isSet() || phase_ == Phase::Fetching || phase_ == Phase::Storing);
}

bool Drive::isTransferSound() const {
    const auto& [offset, bytes, blockBytes, kind, padding] = transfer_;
    if (kind == Kind::Packet) {
        return phase_ == Phase::Out && block_.size() == kPacketBytes && position_ < kPacketBytes;
    }
    const bool hasData = kind == Kind::Reply || kind == Kind::Parameters
                             ? offset <= reply_.size() && bytes <= reply_.size() - offset
                             : medium_ != nullptr;
    const bool fitsPhase = transfer_.isFromHost() ? (phase_ == Phase::Out || phase_ == Phase::Storing) &&
                                                        position_ < block_.size() && block_.size() <= bytes
                                                  : phase_ == Phase::In || phase_ == Phase::Fetching;
    return kind <= Kind::Parameters && hasData && blockBytes <= UINT16_MAX &&
           (fitsPhase || phase_ == Phase::Dma);
}

void Drive::softReset() {
    enter(Phase::Idle);
    power_.wakeFromSleep();
    if (revertsAtSoftReset_) {
        restoreDefaults();
    }
    wantsInterrupt_ = false;
    error_ = kDiagnosticPassed;
    showSignature();
    if (taskFile_[kLbaMid] != 0) {
        status_ = 0;  // A packet device hides from drivers that know only disks.
    }
}

void Drive::showSignature() {
    taskFile_[kCount] = taskFile_[kLbaLow] = 1;
    taskFile_[kLbaMid] = taskFile_[kLbaHigh] = 0;
    taskFile_[kDevice] &= kSelectsDevice1;
}

u8 Drive::readRegister(unsigned index, bool showsPrevious) const {
    return index == kFeatures ? error_ : taskFile_[index] >> (showsPrevious && index != kDevice ? 8 : 0);
}

void Drive::writeRegister(unsigned index, u8 value) { taskFile_[index] = taskFile_[index] << 8 | value; }

void Drive::enter(Phase phase) {
    const bool isAccessing = phase == Phase::Fetching || phase == Phase::Storing;
    phase_ = phase;
    position_ = 0;
    status_ = kIdle | (isAccessing ? kBusy : phase != Phase::Idle ? kDataRequest : 0);
    access_.fireAt(isAccessing ? clock_.now() + kAccessTime : emu::kNever);
}

void Drive::finish(u8 error) {
    enter(Phase::Idle);
    error_ = error;
    status_ |= error != 0 ? kError : 0;
    wantsInterrupt_ = true;
}

void Drive::startCommand(u8 command) {
    error_ = 0;
    if (power_.isAsleep() && command != kDeviceReset) {
        log().error("command {:#x} to a sleeping drive, which only a reset wakes", command);
        finish(kAborted);
    } else if (!execute(command) && !executeCommon(command)) {
        log().unimplemented("command {:#x} is not supported", command);
        finish(kAborted);
    }
}

bool Drive::executeCommon(u8 command) {
    if (const unsigned index = command - kFirstOldPowerCode;
        index < kPowerCommands.size() && !isRevision2()) {
        command = kPowerCommands[index];
    }
    switch (command) {
        case kCheckPowerMode:
            taskFile_[kCount] = power_.isStandingBy() ? 0 : 0xff;
            finish();
            return true;
        case kIdleNow:
        case kIdleLater:
        case kStandbyNow:
        case kStandby:
        case kSleep: finish(changePowerMode(command) ? 0 : kAborted); return true;
        case kSetFeatures: finish(setFeature() ? 0 : kAborted); return true;
        case kFlushCache: finish(flush() ? 0 : kAborted); return true;
        default: return false;
    }
}

bool Drive::changePowerMode(u8 command) {
    const bool stops = command != kIdleNow && command != kIdleLater;
    if (stops && !flush()) {  // Drivers stop a drive before they cut the power.
        return false;
    }
    if (isRevision2()) {
        return command != kSleep;
    }
    if ((command == kIdleLater || command == kStandby) && !power_.setStandbyTimer(taskFile_[kCount])) {
        return false;
    }
    if (command == kSleep) {
        power_.sleep();
    } else if (stops) {
        power_.standBy();
    } else {
        power_.spinUp();
    }
    return true;
}

bool Drive::setFeature() {
    constexpr u8 kTransferMode = 0x03, kCacheOn = 0x02, kCacheOff = 0x82, kLookAheadOn = 0xaa,
                 kLookAheadOff = 0x55;
    constexpr u8 kRevertingOn = 0xcc, kRevertingOff = 0x66;
    switch (const u8 feature = taskFile_[kFeatures]) {
        case kTransferMode: return setTransferMode(taskFile_[kCount]);
        case kCacheOn:
        case kCacheOff: return switchCache(feature == kCacheOn);
        case kRevertingOn:
        case kRevertingOff: revertsAtSoftReset_ = feature == kRevertingOn && !isRevision2(); return true;
        case kLookAheadOn:  // It changes nothing that a guest sees.
        case kLookAheadOff: return true;
        default: return false;
    }
}

bool Drive::setTransferMode(u8 mode) {
    if ((mode >= kMultiwordDma && mode < kMultiwordDma + kMultiwordModes) ||
        (isSerial_ && mode >= kUltraDma && mode < kUltraDma + kUltraModes)) {
        dmaMode_ = mode;
        return true;
    }
    return mode <= kFastestPio && (mode <= kDefaultPioWithoutIordy || mode >= kSlowestPio || isRevision2());
}

bool Drive::switchCache(bool isOn) {
    if (!isOn && !flush()) {
        return false;
    }
    isCacheOn_ = isOn || isRevision2();
    return true;
}

void Drive::sendIdentity(Identity words, std::string_view model) {
    const bool isDevice1 = (taskFile_[kDevice] & kSelectsDevice1) != 0;
    const std::string place = isDevice1 ? "GB1" : "GB0";
    storeText(std::span{words}.subspan(10, 10), options_.serial.empty() ? place : options_.serial);
    storeText(std::span{words}.subspan(23, 4), "1.0");
    storeText(std::span{words}.subspan(27, 20), model);
    words[49] |= 0x0b00;  // IORDY, LBA and DMA
    words[53] |= 0b10;    // Words 64 to 70 are valid.
    words[63] = lowMask(kMultiwordModes);
    words[64] = 0b11;                 // PIO modes 3 and 4
    std::fill_n(&words[65], 4, 120);  // Cycle times, in nanoseconds.
    words[80] |= 0x0070;              // ATA/ATAPI-4 to 6
    if (isSerial_) {
        words[53] |= 0b100;  // So is word 88.
        words[76] = 0b10;    // 1.5 Gbit/s
        words[80] |= 0x80;   // ATA/ATAPI-7
        words[88] = lowMask(kUltraModes);
    }
    words[dmaMode_ >= kUltraDma ? 88 : 63] |= 0x100 << dmaMode_ % 8;  // The mode chosen.
    if (!isRevision2()) {
        words[50] = 0x4000;  // This word is valid, and claims nothing.
        words[51] = 0x0200;  // PIO mode 2, for drivers that do not know word 64.
        if (!isSerial_) {
            words[93] = isDevice1 ? 0x4b01 : 0x400b;  // A jumper gave it its number, and it passed its test.
        }
    }
    Bytes bytes;
    for (const u16 word : words) {
        bytes.le(2, word);
    }
    if (!isRevision2()) {
        sign(bytes);
    }
    beginReply(std::move(bytes), kIdentityBytes);
}

void Drive::beginReply(Bytes reply, u32 blockBytes) {
    reply_ = std::move(reply);
    begin({0, reply_.size(), blockBytes, Kind::Reply});
}

void Drive::beginParameters(u32 bytes, u32 blockBytes) {
    reply_.assign(bytes, 0);
    begin({0, bytes, blockBytes, Kind::Parameters});
}

void Drive::begin(const Transfer& transfer) {
    transfer_ = transfer;
    if (transfer.bytes == 0) {
        conclude(true, false);
    } else if (transfer.blockBytes == 0) {
        enter(Phase::Dma);
    } else if (transfer.kind == Kind::Reply) {
        offerBlock();
    } else if (transfer.kind == Kind::Read) {
        enter(Phase::Fetching);
    } else {
        requestBlock();
    }
}

// After a failure, these two leave the offset at the part that failed.
bool Drive::fetch(std::span<u8> into) {
    if (transfer_.kind != Kind::Read) {
        std::copy_n(&reply_[transfer_.offset], into.size(), into.begin());
    } else if (!readMedium(transfer_.offset, into)) {
        return false;
    }
    transfer_.offset += into.size();
    transfer_.bytes -= into.size();
    return true;
}

bool Drive::store(std::span<const u8> bytes) {
    const bool isLast = bytes.size() == transfer_.bytes;
    if (transfer_.kind == Kind::Parameters) {
        std::ranges::copy(bytes, &reply_[transfer_.offset]);
    } else if (!medium_->write(transfer_.offset, bytes) || (isLast && !isCacheOn_ && !flush())) {
        return false;
    }
    transfer_.offset += bytes.size();
    transfer_.bytes -= bytes.size();
    return true;
}

void Drive::offerBlock() {
    block_.resize(std::min<u64>(transfer_.blockBytes, transfer_.bytes));
    if (!fetch(block_)) {
        return conclude(false, false);
    }
    enter(Phase::In);
    announceBlock(block_.size());
    wantsInterrupt_ = true;
}

void Drive::requestBlock() {
    block_.assign(std::min<u64>(transfer_.blockBytes, transfer_.bytes), 0);
    enter(Phase::Out);
    if (transfer_.kind == Kind::Parameters) {
        announceBlock(block_.size());
    }
}

void Drive::finishAccess() {
    if (phase_ == Phase::Fetching) {
        offerBlock();
    } else if (const bool stored = store(block_); !stored || transfer_.bytes == 0) {
        conclude(stored, false);
    } else {
        requestBlock();
        wantsInterrupt_ = true;
    }
    changed_();
}

void Drive::finishDataRead(unsigned bytes) {
    if (phase_ != Phase::In) {
        return log().error("read of the data port with no data on offer");
    }
    position_ += bytes;
    if (position_ >= block_.size()) {
        enter(transfer_.bytes == 0 ? Phase::Idle : Phase::Fetching);
        if (transfer_.bytes == 0) {
            conclude(true, true);
        }
    }
}

void Drive::writeData(unsigned bytes, u32 value) {
    if (phase_ != Phase::Out) {
        return log().error("write to the data port when no data is wanted");
    }
    storeLittleEndian(block_, position_, std::min<u64>(bytes, block_.size() - position_), value);
    position_ += bytes;
    if (position_ < block_.size()) {
        return;
    }
    if (transfer_.kind == Kind::Packet) {
        enter(Phase::Idle);
        executePacket(std::exchange(block_, {}));
    } else {
        enter(Phase::Storing);
    }
}

void Drive::moveByDma(std::span<u8> memory) {
    if (const bool moved = dmaWritesMemory() ? fetch(memory) : store(memory);
        !moved || transfer_.bytes == 0) {
        conclude(moved, false);
    }
}

}  // namespace glassbox::devices
