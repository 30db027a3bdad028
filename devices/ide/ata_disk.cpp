#include "devices/ide/ata_disk.h"

#include <algorithm>
#include <bit>

namespace glassbox::devices {

namespace {

constexpr u8 kRecalibrate = 0x10, kSeek = 0x70, kSetGeometry = 0x91, kSetMultiple = 0xc6,
             kFlushCacheExt = 0xea;
constexpr u8 kReadNativeMaxExt = 0x27, kWriteVerify = 0x3c, kSmart = 0xb0, kReadBuffer = 0xe4,
             kWriteBuffer = 0xe8, kReadNativeMax = 0xf8;
constexpr u8 kManageDataSet = 0x06, kMostTrimSectors = 8;
constexpr u8 kMostMultiple = 16;
constexpr u16 kMostCylinders = 16'383;
constexpr u64 kMostChsSectors = 16'514'064;

enum class Action : u8 { Read, Write, Verify };
enum class Pace : u8 { Sector, Multiple, Dma };

}  // namespace

struct AtaDisk::Access {
    u8 command, extendedCommand;
    Action action;
    Pace pace;
};

AtaDisk::Geometry AtaDisk::defaultGeometry(u64 bytes) {
    constexpr u16 kHeads = 16, kSectors = 63;
    // A BIOS keeps the last cylinder back, so even the smallest image has two.
    return {static_cast<u16>(std::clamp<u64>(bytes / kSectorBytes / kHeads / kSectors, 2, kMostCylinders)),
            kHeads, kSectors};
}

void AtaDisk::reset() {
    Drive::reset();
    isExtended_ = isTrimming_ = false;
    buffer_ = {};
}

void AtaDisk::restoreDefaults() {
    Drive::restoreDefaults();
    geometry_ = defaultGeometry(medium()->size());
    multiple_ = kMostMultiple;
}

void AtaDisk::visitState(emu::StateVisitor& v) {
    Drive::visitState(v);
    v("geometry", geometry_)("multiple", multiple_);
    if (!isRevision2()) {
        v("isExtended", isExtended_)("isSmartOn", isSmartOn_)("buffer", buffer_);
    }
    if (takesDiscards()) {
        v("isTrimming", isTrimming_);
    }
    v.require(multiple_ <= kMostMultiple);
}

bool AtaDisk::execute(u8 command) {
    static constexpr std::array kAccesses{
        Access{0x20, 0x24, Action::Read, Pace::Sector},   Access{0x30, 0x34, Action::Write, Pace::Sector},
        Access{0xc4, 0x29, Action::Read, Pace::Multiple}, Access{0xc5, 0x39, Action::Write, Pace::Multiple},
        Access{0xc8, 0x25, Action::Read, Pace::Dma},      Access{0xca, 0x35, Action::Write, Pace::Dma},
        Access{0x40, 0x42, Action::Verify, Pace::Sector},
    };
    isTrimming_ = command == kManageDataSet && takesDiscards();
    if (isTrimming_) {
        askForRanges();
        return true;
    }
    for (const Access& access : kAccesses) {
        isExtended_ = command == access.extendedCommand;
        // The old forms "without retries" have the next code.
        if (isExtended_ || command == access.command ||
            (access.pace != Pace::Multiple && command == access.command + 1)) {
            start(access);
            return true;
        }
    }
    if (!isRevision2() && executeSinceRevision3(command)) {
        return true;
    }
    const u8 count = taskFile(kCount);
    switch (command) {
        case kIdentifyDevice: identify(); break;
        case kFlushCacheExt: startCommand(kFlushCache); break;
        case kRecalibrate:
        case kSeek: finish(); break;
        case kSetGeometry: setGeometry(); break;
        case kSetMultiple:
            if (count <= kMostMultiple && std::popcount(count) <= 1) {
                multiple_ = count;
            }
            finish(multiple_ == count ? 0 : kAborted);
            break;
        default: return false;
    }
    return true;
}

bool AtaDisk::executeSinceRevision3(u8 command) {
    // In ATA-1, the low bits of these two give a step rate.
    const u8 family = command & 0xf0;
    switch (family == kRecalibrate || family == kSeek ? family : command) {
        case kRecalibrate:
            power().spinUp();
            showAddress(0);
            finish();
            break;
        case kSeek:
            power().spinUp();
            finish(address().value_or(sectorCount()) < sectorCount() ? 0 : kSectorNotFound);
            break;
        case kReadNativeMax:
        case kReadNativeMaxExt:
            isExtended_ = command == kReadNativeMaxExt;
            if (usesLba()) {
                showAddress(std::min(sectorCount() - 1, lowMask(isExtended_ ? 48 : 28)));
            }
            finish(usesLba() ? 0 : kAborted);
            break;
        case kWriteVerify: start({.action = Action::Write, .pace = Pace::Sector}); break;
        case kReadBuffer: beginReply(Bytes{}.add(buffer_), kSectorBytes); break;
        case kWriteBuffer: beginParameters(kSectorBytes, kSectorBytes); break;
        case kSmart: monitorHealth(); break;
        default: return false;
    }
    return true;
}

// ACS-2, 7.10: DATA SET MANAGEMENT, whose one function is TRIM. The ranges come by DMA.
void AtaDisk::askForRanges() {
    const u16 sectors = taskFile(kCount);
    if (!bitSet(taskFile(kFeatures), 0) || sectors == 0 || sectors > kMostTrimSectors ||
        medium()->isReadOnly()) {
        return finish(kAborted);
    }
    beginParameters(sectors * kSectorBytes, 0);
}

bool AtaDisk::trim(std::span<const u8> ranges) {
    for (u64 at = 0; at < ranges.size(); at += 8) {
        const u64 first = littleEndian(ranges, at, 6), count = littleEndian(ranges, at + 6, 2);
        if (count != 0 &&
            (first + count > sectorCount() ||
             !medium()->zero(first * kSectorBytes, count * kSectorBytes, emu::Disk::Room::Release))) {
            return false;
        }
    }
    return isCacheOn() || medium()->flush();
}

// ATA/ATAPI-5, 8.16: after a geometry that cannot be, no CHS address is found.
void AtaDisk::setGeometry() {
    const u8 count = taskFile(kCount);
    const u64 reach = isRevision2() ? sectorCount() : std::min(sectorCount(), kMostChsSectors);
    geometry_.heads = taskFile(kDevice) % 16 + 1;
    geometry_.sectors = count;
    geometry_.cylinders = count == 0 ? 0 : std::min<u64>(reach / geometry_.heads / count, UINT16_MAX);
    finish(count != 0 || isRevision2() ? 0 : kAborted);
}

// SMART (8.54). An image does not wear, so the disk has no attributes and is always healthy.
void AtaDisk::monitorHealth() {
    constexpr u8 kReadData = 0xd0, kReadThresholds = 0xd1, kAutosave = 0xd2, kSave = 0xd3, kEnable = 0xd8,
                 kDisable = 0xd9, kReturnStatus = 0xda;
    const u8 request = taskFile(kFeatures);
    const bool hasKey = u8(taskFile(kLbaMid)) == 0x4f && u8(taskFile(kLbaHigh)) == 0xc2;
    if (!hasKey || (!isSmartOn_ && request != kEnable)) {
        return finish(kAborted);
    }
    switch (request) {
        case kEnable:
        case kDisable: isSmartOn_ = request == kEnable; return finish();
        case kAutosave:
        case kSave:
        case kReturnStatus: return finish();  // The key stays, which means that no threshold is exceeded.
        case kReadData:
        case kReadThresholds: {
            constexpr u8 kRevision = 1;
            Bytes table(kSectorBytes);  // It has no entries.
            table.front() = kRevision;
            table.back() = -kRevision;  // The checksum.
            return beginReply(std::move(table), kSectorBytes);
        }
        default: return finish(kAborted);
    }
}

// In the form in which the command gave its own.
void AtaDisk::showAddress(u64 sector) {
    if (isRevision2() || (!usesLba() && geometry_.sectors * geometry_.heads == 0)) {
        return;
    }
    u64 packed = sector;
    if (!usesLba()) {
        const u64 track = sector / geometry_.sectors;
        packed = track % geometry_.heads << 24 | u16(track / geometry_.heads) << 8 |
                 (sector % geometry_.sectors + 1);
    }
    unsigned shift = 0;
    for (const Register index : {kLbaLow, kLbaMid, kLbaHigh}) {
        const u64 previous = isExtended_ ? bitField(packed, 24 + shift, 8) : taskFile(index) >> 8;
        taskFile(index) = previous << 8 | bitField(packed, shift, 8);
        shift += 8;
    }
    if (!isExtended_) {
        taskFile(kDevice) = (taskFile(kDevice) & ~0xf) | bitField(packed, 24, 4);
    }
}

std::optional<u64> AtaDisk::address() {
    const auto lba = [this](unsigned shift) {
        return bitField(taskFile(kLbaLow), shift, 8) | bitField(taskFile(kLbaMid), shift, 8) << 8 |
               bitField(taskFile(kLbaHigh), shift, 8) << 16;
    };
    const u64 head = taskFile(kDevice) % 16;
    if (usesLba()) {
        return (isExtended_ ? lba(8) : head) << 24 | lba(0);
    }
    const u64 cylinder = lba(0) >> 8, sector = lba(0) & 0xff;
    if (sector == 0 || sector > geometry_.sectors || head >= geometry_.heads) {
        return std::nullopt;
    }
    return (cylinder * geometry_.heads + head) * geometry_.sectors + sector - 1;
}

void AtaDisk::start(const Access& access) {
    const u64 count = ((taskFile(kCount) - 1) & lowMask(isExtended_ ? 16 : 8)) + 1;
    const std::optional<u64> first = address();
    if (!first || *first + count > sectorCount()) {
        log().error("access to sectors beyond the {} that the disk has", sectorCount());
        if (first && *first < sectorCount()) {
            showAddress(sectorCount());
        }
        return finish(kSectorNotFound);
    }
    if ((access.action == Action::Write && medium()->isReadOnly()) ||
        (access.pace == Pace::Multiple && multiple_ == 0)) {
        log().error("write to a read-only disk, or multiple mode used while it is off");
        return finish(kAborted);
    }
    // As in ATA-3, it ends with the address of the last sector, and a count of those that are left. They are
    // set now, so that a driver that writes its next address too early does not lose it.
    if (!isRevision2()) {
        power().spinUp();
        showAddress(*first + count - 1);
        taskFile(kCount) = 0;
    }
    if (access.action == Action::Verify) {
        return finish();
    }
    const u32 blockSectors = access.pace == Pace::Dma ? 0 : access.pace == Pace::Multiple ? multiple_ : 1;
    begin({*first * kSectorBytes, count * kSectorBytes, blockSectors * kSectorBytes,
           access.action == Action::Read ? Kind::Read : Kind::Write});
}

// No interrupt follows the last block that the host reads.
void AtaDisk::conclude(bool succeeded, bool byProgrammedInput) {
    if (!succeeded) {
        showAddress(transfer().offset / kSectorBytes);
        return finish(transfer().kind == Kind::Read && !isRevision2() ? kUncorrectable : kAborted);
    }
    if (isTrimming_ && transfer().kind == Kind::Parameters) {
        return finish(trim(parameters()) ? 0 : kAborted);
    }
    if (transfer().kind == Kind::Parameters && parameters().size() == buffer_.size()) {
        std::ranges::copy(parameters(), buffer_.begin());
    }
    if (!byProgrammedInput) {
        finish();
    }
}

void AtaDisk::identify() {
    Identity words{0x0040};  // A fixed disk.
    const auto store = [&](unsigned first, unsigned count, u64 value) {
        for (unsigned index = 0; index < count; ++index) {
            words[first + index] = value >> 16 * index;
        }
    };
    const Geometry native = defaultGeometry(medium()->size());
    words[1] = native.cylinders;
    words[3] = native.heads;
    words[6] = native.sectors;
    words[47] = 0x8000 | kMostMultiple;
    words[53] = geometry_.sectors != 0 || isRevision2() ? 1 : 0;  // Words 54 to 58 are valid.
    words[54] = geometry_.cylinders;
    words[55] = geometry_.heads;
    words[56] = geometry_.sectors;
    store(57, 2, u64{geometry_.cylinders} * geometry_.heads * geometry_.sectors);
    words[59] = 0x100 | multiple_;
    store(60, 2, std::min(sectorCount(), lowMask(28)));
    // Supported, then enabled: power management and a write cache; both flushes and 48-bit addresses.
    constexpr u16 kPowerManagement = 1 << 3, kWriteCache = 1 << 5;
    words[82] = kPowerManagement | kWriteCache;
    words[85] = kPowerManagement | (isCacheOn() ? kWriteCache : 0);
    if (!isRevision2()) {
        constexpr u16 kHasSmart = 1 << 0, kBuffersAndNop = 0x7000;
        words[49] = 0x2000;  // The standby timer has the standard's periods.
        words[82] |= kBuffersAndNop | kHasSmart;
        words[85] |= kBuffersAndNop | (isSmartOn_ ? kHasSmart : 0);
    }
    if (takesDiscards()) {
        words[69] = 0x4020;  // Trimmed sectors always read the same, namely as zeros.
        words[80] = 0x0080;  // ATA/ATAPI-7, below which drivers do not look for TRIM.
        words[105] = kMostTrimSectors;
        words[169] = 1;
    }
    words[83] = 0x7400;
    words[86] = 0x3400;
    words[84] = words[87] = 0x4000;
    store(100, 4, sectorCount());
    sendIdentity(words, "GLASSBOX HARDDISK");
}

}  // namespace glassbox::devices
