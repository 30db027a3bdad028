// HardDisk: what it tells of itself, and its mode pages.

#include <algorithm>
#include <bit>

#include "devices/scsi/hard_disk.h"

namespace glassbox::devices::scsi {

namespace {

constexpr u8 kDiskType = 0x00;
constexpr u8 kCaching = 0x08, kCacheEnabled = 1 << 2;  // The page, and the bit in its third byte.

// One with nothing that can change.
ModePage fixedPage(u8 code, u8 length, const Bytes& start) {
    ModePage page{Bytes{code, length}.add(start), Bytes{code, length}};
    page.defaults.resize(2 + length);
    page.changeable.resize(2 + length);
    return page;
}

}  // namespace

void HardDisk::inquire() {
    constexpr u8 kSpc3 = 5, kFormat = 0x12, kQueuesCommands = 2, kMoreBytes = 31;
    if (!bitSet(packet_[1], 0)) {
        if (packet_[2] != 0) {
            return complete(Sense::InvalidField);
        }
        Bytes data{kDiskType};
        data.le(1, isRemovable_ ? 0x80 : 0).add({kSpc3, kFormat, kMoreBytes, 0, 0, kQueuesCommands});
        return answer(data.text("GLASSBOX").text("HARDDISK", 16, ' ').text("1.0 "), bigEndian(packet_, 3, 2));
    }
    // 6.6.3: WRITE SAME needs a count. Then come the limits of a transfer, of UNMAP and of WRITE SAME.
    Bytes limits{1, 0, 0, 0};
    limits.be(4, kMostTransferBytes / store_.blockBytes())
        .zeros(8)
        .be(4, kMostUnmapBlocks)
        .be(4, kMostUnmapRanges);
    limits.be(4, 1).zeros(4).be(8, kMostSameBlocks).zeros(20);
    // 6.6.4: UNMAP and both forms of WRITE SAME can discard.
    constexpr u8 kThreeWays = 0xe0, kReadsZeros = 1 << 2, kThin = 2;
    const u8 provisioning = kThreeWays | (store_.takesDiscards() ? kReadsZeros : 0);
    const std::array pages{VitalPage{0xb0, limits}, VitalPage{0xb1, Bytes(60)},
                           VitalPage{0xb2, {0, provisioning, kThin, 0}}};
    tellVitalData(packet_, kDiskType, pages);
}

void HardDisk::readCapacity10() {
    answer(Bytes{}.be(4, std::min<u64>(store_.blockCount() - 1, UINT32_MAX)).be(4, store_.blockBytes()), 8);
}

void HardDisk::readCapacity16() {
    constexpr u8 kAction = 0x10, kIsThin = 0x80, kReadsZeros = 0x40;
    if (bitField(packet_[1], 0, 5) != kAction) {
        return complete(Sense::InvalidField);
    }
    Bytes data;
    data.be(8, store_.blockCount() - 1)
        .be(4, store_.blockBytes())
        .be(2, std::countr_zero(store_.blocksInPhysical()));
    answer(data.le(1, kIsThin | (store_.takesDiscards() ? kReadsZeros : 0)).zeros(17),
           bigEndian(packet_, 10, 4));
}

// It is MMC's, but drivers of USB sticks ask for it.
void HardDisk::readFormatCapacities() {
    constexpr u8 kFormatted = 2;
    Bytes list;
    list.be(4, 8)
        .be(4, std::min<u64>(store_.blockCount(), UINT32_MAX))
        .le(1, kFormatted)
        .be(3, store_.blockBytes());
    answer(list, packet_);
}

std::vector<ModePage> HardDisk::modePages() const {
    constexpr u8 kRecovery = 0x01, kGeometry = 0x04, kControl = 0x0a, kHeads = 16, kSectors = 63;
    const u64 cylinders = std::clamp<u64>(store_.blockCount() / kHeads / kSectors, 1, lowMask(24));
    ModePage caching = fixedPage(kCaching, 18, {kCacheEnabled});
    caching.changeable[2] = kCacheEnabled;
    return {fixedPage(kRecovery, 10, {}), fixedPage(kGeometry, 22, Bytes{}.be(3, cylinders).le(1, kHeads)),
            caching, fixedPage(kControl, 10, {})};
}

void HardDisk::senseMode() {
    enum Values : u8 { kCurrent, kChangeable, kDefault, kSaved };
    constexpr u8 kWriteProtected = 0x80, kHasFua = 0x10, kAllSubpages = 0xff;
    const u8 code = packet_[2] & kAllPages, values = packet_[2] >> 6;
    if (values == kSaved) {
        return complete(Sense::CannotSave);
    }
    Bytes pages, blocks;
    for (ModePage& page : modePages()) {
        if (page.defaults[0] == kCaching && values == kCurrent && !isCacheOn_) {
            page.defaults[2] = 0;
        }
        if (code == page.defaults[0] || code == kAllPages) {
            pages.add(values == kChangeable ? page.changeable : page.defaults);
        }
    }
    if (pages.empty() || (packet_[3] != 0 && packet_[3] != kAllSubpages)) {
        return complete(Sense::InvalidField);
    }
    if (!bitSet(packet_[1], 3)) {
        blocks.be(4, std::min<u64>(store_.blockCount(), UINT32_MAX)).be(4, store_.blockBytes());
    }
    const u8 flags = kHasFua | (store_.disk().isReadOnly() ? kWriteProtected : 0);
    if (packet_[0] == kModeSense6) {
        Bytes header = Bytes{}.le(1, 3 + blocks.size() + pages.size()).add({0, flags}).le(1, blocks.size());
        return answer(header.add(blocks).add(pages), packet_[4]);
    }
    answer(withLength(Bytes{0, flags, 0, 0}.add(withLength(blocks)).add(pages)), packet_);
}

// A block descriptor is taken if it leaves the size of a block as it is.
Sense HardDisk::takePages(std::span<const u8> list) {
    const bool isShortForm = packet_[0] == kModeSelect6;
    const u64 headerBytes = isShortForm ? 4 : 8;
    const u64 descriptorBytes = isShortForm ? littleEndian(list, 3, 1) : bigEndian(list, 6, 2);
    if (list.size() < headerBytes + descriptorBytes) {
        return list.empty() ? Sense::None : Sense::ParametersCutShort;
    }
    if (descriptorBytes != 0 &&
        (descriptorBytes != 8 || bigEndian(list, headerBytes + 5, 3) != store_.blockBytes())) {
        return Sense::InvalidParameter;
    }
    const std::vector<ModePage> pages = modePages();
    bool wantsCache = isCacheOn_;
    const Sense sense =
        forEachModePage(list.subspan(headerBytes + descriptorBytes), [&](std::span<const u8> wanted) {
            const u8 code = wanted[0] & kAllPages;
            const auto page =
                std::ranges::find(pages, code, [](const ModePage& each) { return each.defaults[0]; });
            if (page == pages.end() || !agree(wanted, page->defaults, page->changeable)) {
                return false;
            }
            wantsCache = code == kCaching ? (wanted[2] & kCacheEnabled) != 0 : wantsCache;
            return true;
        });
    if (sense != Sense::None) {
        return sense;
    }
    isCacheOn_ = wantsCache;
    return settle();
}

}  // namespace glassbox::devices::scsi
