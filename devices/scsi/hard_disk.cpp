// HardDisk: the table of commands, and those about its blocks.

#include "devices/scsi/hard_disk.h"

#include <algorithm>

namespace glassbox::devices::scsi {

namespace {

constexpr u8 kWriteSame10 = 0x41, kUnmap = 0x42, kModeSelect10 = 0x55, kWriteSame16 = 0x93;
// The top three bits of an operation code give the command's length, and the others are the same in each.
enum Group : u8 { kOf6 = 0, kOf16 = 4, kOf12 = 5 };
constexpr u8 kWriteAndVerify = 0x0e, kVerify = 0x0f;

u8 groupOf(Packet packet) { return packet[0] >> 5; }
u8 actionOf(Packet packet) { return packet[0] & 0x1f; }

}  // namespace

void HardDisk::reset() {
    packet_ = {};
    isCacheOn_ = true;
}

std::string HardDisk::describe() const {
    return fmt::format("a {}disk of {} blocks, with its write cache {}",
                       store_.disk().isReadOnly() ? "read-only " : "", store_.blockCount(),
                       isCacheOn_ ? "on" : "off");
}

void HardDisk::execute(Packet packet) {
    struct Command {
        std::array<u8, 4> codes;  // Of its forms.
        void (HardDisk::*run)();
        bool writes = false;
    };
    using Self = HardDisk;
    // TEST UNIT READY comes first, since its code fills the places that are left over.
    static constexpr std::array kCommands{
        Command{{0x00, 0x01, 0x1d, 0x1e},
                &Self::succeed},  // And REZERO UNIT, SEND DIAGNOSTIC, PREVENT REMOVAL
        Command{{kRequestSense}, &Self::requestSense},
        Command{{0x04}, &Self::format, true},
        Command{{0x08, 0x28, 0x88, 0xa8}, &Self::read},
        Command{{0x0a, 0x2a, 0x8a, 0xaa}, &Self::write, true},
        Command{{0x0b, 0x2b, 0x34, 0x90}, &Self::seek},  // And PRE-FETCH
        Command{{kInquiry}, &Self::inquire},
        Command{{kModeSelect6, kModeSelect10}, &Self::selectMode},
        Command{{0x16, 0x17, 0x56, 0x57}, &Self::succeed},  // RESERVE and RELEASE: there is one initiator.
        Command{{kModeSense6, 0x5a}, &Self::senseMode},
        Command{{0x1b}, &Self::startOrStop},
        Command{{0x23}, &Self::readFormatCapacities},
        Command{{0x25}, &Self::readCapacity10},
        Command{{0x2e, 0x8e, 0xae}, &Self::write, true},  // WRITE AND VERIFY
        Command{{0x2f, 0x8f, 0xaf}, &Self::verify},
        Command{{0x35, 0x91}, &Self::synchronize},
        Command{{kWriteSame10, kWriteSame16}, &Self::askForPattern, true},
        Command{{kUnmap}, &Self::askForRanges, true},
        Command{{0x9e}, &Self::readCapacity16},
    };
    packet_ = {};
    std::ranges::copy(packet.first(std::min(packet.size(), packet_.size())), packet_.begin());
    const auto* command = std::ranges::find_if(
        kCommands, [this](const Command& each) { return std::ranges::count(each.codes, packet_[0]) != 0; });
    if (command == kCommands.end()) {
        link().guestLog().unimplemented("command {:#x} is not supported", packet_[0]);
        complete(Sense::UnknownCommand);
    } else if (command->writes && store_.disk().isReadOnly()) {
        complete(Sense::WriteProtected);
    } else {
        (this->*command->run)();
    }
}

HardDisk::Range HardDisk::range() const {
    switch (groupOf(packet_)) {
        case kOf6: return {bigEndian(packet_, 1, 3) & lowMask(21), packet_[4] == 0 ? 256U : packet_[4]};
        case kOf16: return {bigEndian(packet_, 2, 8), bigEndian(packet_, 10, 4)};
        case kOf12: return {bigEndian(packet_, 2, 4), bigEndian(packet_, 6, 4)};
        default: return {bigEndian(packet_, 2, 4), bigEndian(packet_, 7, 2)};
    }
}

bool HardDisk::checkRange(u64 mostBlocks) {
    const auto [first, count] = range();
    const bool asksForProtection = groupOf(packet_) != kOf6 && packet_[1] >> 5 != 0;
    if (!store_.holds(first, count)) {
        link().guestLog().error("the disk has no {} blocks at {}", count, first);
        complete(Sense::OutOfRange);
        return false;
    }
    if (count > mostBlocks || asksForProtection) {
        complete(Sense::InvalidField);
        return false;
    }
    return true;
}

// Force Unit Access, or a write that is to be verified.
bool HardDisk::asksForMedium() const {
    return groupOf(packet_) != kOf6 && (bitSet(packet_[1], 3) || actionOf(packet_) == kWriteAndVerify);
}

Sense HardDisk::settle() { return isCacheOn_ || store_.disk().flush() ? Sense::None : Sense::WriteError; }

void HardDisk::read() {
    if (!checkRange(kMostTransferBytes / store_.blockBytes())) {
        return;
    }
    if (asksForMedium() && !store_.disk().flush()) {
        return complete(Sense::WriteError);
    }
    link().sendMedium(range().first * store_.blockBytes(), range().count * store_.blockBytes());
}

void HardDisk::write() {
    if (checkRange(kMostTransferBytes / store_.blockBytes())) {
        link().receiveMedium(range().first * store_.blockBytes(), range().count * store_.blockBytes());
    }
}

// With BYTCHK, the blocks come as they would for a write.
void HardDisk::verify() {
    switch (bitField(packet_[1], 1, 2)) {
        case 0:
            if (checkRange(UINT64_MAX)) {
                complete();
            }
            break;
        case 1: write(); break;
        default: complete(Sense::InvalidField);
    }
}

Sense HardDisk::writeMedium(u64 offset, std::span<const u8> bytes, bool isLast) {
    emu::Disk& disk = store_.disk();
    if (actionOf(packet_) == kVerify) {
        std::vector<u8> held(bytes.size());
        if (!disk.read(offset, held)) {
            return Sense::ReadError;
        }
        return std::ranges::equal(held, bytes) ? Sense::None : Sense::Miscompare;
    }
    if (!store_.holds(offset / store_.blockBytes(), bytes.size() / store_.blockBytes()) ||
        !disk.write(offset, bytes) || (isLast && (asksForMedium() || !isCacheOn_) && !disk.flush())) {
        return Sense::WriteError;
    }
    return Sense::None;
}

void HardDisk::seek() { complete(range().first < store_.blockCount() ? Sense::None : Sense::OutOfRange); }

void HardDisk::synchronize() {
    if (checkRange(UINT64_MAX)) {
        complete(store_.disk().flush() ? Sense::None : Sense::WriteError);
    }
}

// It spins up again by itself. Drivers stop a disk before they cut the power.
void HardDisk::startOrStop() {
    const bool starts = bitSet(packet_[4], 0), skipsFlush = bitSet(packet_[4], 2);
    complete(starts || skipsFlush || store_.disk().flush() ? Sense::None : Sense::WriteError);
}

// The disk has one format, so its blocks may stay as they are. It takes no list of defects.
void HardDisk::format() { complete(bitSet(packet_[1], 4) ? Sense::InvalidField : Sense::None); }

void HardDisk::askForPattern() {
    constexpr u8 kAnchorAndAddresses = 0x16;
    const bool hasNoPattern = packet_[0] == kWriteSame16 && bitSet(packet_[1], 0);
    if (range().count == 0 || (packet_[1] & kAnchorAndAddresses) != 0) {
        complete(Sense::InvalidField);
    } else if (!checkRange(kMostSameBlocks)) {
        return;
    } else if (hasNoPattern) {
        complete(writeSame(Bytes(store_.blockBytes())));
    } else {
        link().receiveParameters(store_.blockBytes());
    }
}

Sense HardDisk::writeSame(std::span<const u8> block) {
    const auto [first, count] = range();
    if (!store_.holds(first, count) || count > kMostSameBlocks || block.size() != store_.blockBytes()) {
        return Sense::InvalidField;
    }
    if (std::ranges::all_of(block, [](u8 byte) { return byte == 0; })) {
        return store_.writeZeros(first, count, bitSet(packet_[1], 3)) ? settle() : Sense::WriteError;
    }
    Bytes part;
    while (part.size() < std::min(count * block.size(), BlockStore::kPartBytes)) {
        part.add(block);
    }
    for (u64 at = first * block.size(), end = (first + count) * block.size(); at < end; at += part.size()) {
        if (!store_.disk().write(at, std::span{part}.first(std::min<u64>(part.size(), end - at)))) {
            return Sense::WriteError;
        }
    }
    return settle();
}

// 5.28.2. It checks all ranges before it touches one.
Sense HardDisk::unmap(std::span<const u8> list) {
    constexpr u64 kHeaderBytes = 8, kRangeBytes = 16;
    if (list.size() < kHeaderBytes) {
        return list.empty() ? Sense::None : Sense::ParametersCutShort;
    }
    const u64 end = std::min<u64>(list.size(), kHeaderBytes + bigEndian(list, 2, 2));
    std::vector<Range> ranges;
    u64 total = 0;
    for (u64 at = kHeaderBytes; at + kRangeBytes <= end; at += kRangeBytes) {
        const Range& added = ranges.emplace_back(Range{bigEndian(list, at, 8), bigEndian(list, at + 8, 4)});
        if (!store_.holds(added.first, added.count)) {
            return Sense::OutOfRange;
        }
        total += added.count;
    }
    if (ranges.size() > kMostUnmapRanges || total > kMostUnmapBlocks) {
        return Sense::InvalidParameter;
    }
    const auto discard = [this](const Range& each) { return store_.discard(each.first, each.count); };
    return std::ranges::all_of(ranges, discard) ? settle() : Sense::WriteError;
}

Sense HardDisk::takeParameters(std::span<const u8> list) {
    switch (packet_[0]) {
        case kWriteSame10:
        case kWriteSame16: return writeSame(list);
        case kUnmap: return unmap(list);
        default: return takePages(list);
    }
}

}  // namespace glassbox::devices::scsi
