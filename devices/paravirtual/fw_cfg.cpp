#include "devices/paravirtual/fw_cfg.h"

#include <algorithm>
#include <array>
#include <utility>

namespace glassbox::devices {

namespace {

constexpr u64 kSelector = 0, kData = 1, kDmaHigh = 4, kDmaLow = 8;
constexpr u16 kFirstFile = 0x20, kWriteChannel = 0x4000;
constexpr u32 kDmaError = 1 << 0, kDmaRead = 1 << 1, kDmaSkip = 1 << 2, kDmaSelect = 1 << 3,
              kDmaWrite = 1 << 4;
constexpr std::array<u8, 8> kDmaSignature{'Q', 'E', 'M', 'U', ' ', 'C', 'F', 'G'};

}  // namespace

FwCfg::FwCfg(emu::Bus& bus) : bus_(bus) {
    add(Key::Signature, Bytes{}.text("QEMU"));
    add(Key::Features, Bytes{}.le(4, 0b11));  // Both interfaces.
    add(Key::Directory, Bytes(4));
}

FwCfg::Key FwCfg::addFile(std::string_view name, Bytes contents) {
    const u16 key = kFirstFile + fileCount_++;
    Bytes& directory = items_[static_cast<u16>(Key::Directory)];
    storeLittleEndian(directory, 0, 4, reversedBytes(fileCount_, 4));
    directory.be(4, contents.size()).be(2, key).zeros(2).text(name, kNameBytes);
    items_[key] = std::move(contents);
    return static_cast<Key>(key);
}

void FwCfg::select(u16 key) {
    selected_ = key & ~kWriteChannel;
    position_ = 0;
}

std::span<const u8> FwCfg::unread() const {
    const auto item = items_.find(selected_);
    return item == items_.end() ? std::span<const u8>{} : std::span{item->second}.subspan(position_);
}

u64 FwCfg::peek(u64 offset, unsigned bytes) {
    if (offset == kData) {
        return littleEndian(unread(), 0, bytes);
    }
    return offset >= kDmaHigh ? littleEndian(kDmaSignature, offset - kDmaHigh, bytes) : 0;
}

u64 FwCfg::read(u64 offset, unsigned bytes) {
    const u64 value = peek(offset, bytes);
    skip(offset == kData ? bytes : 0);
    return value;
}

void FwCfg::write(u64 offset, unsigned bytes, u64 value) {
    if (offset == kSelector && bytes == 2) {
        select(value);
    } else if (offset == kDmaHigh && bytes == 4) {
        dmaHigh_ = reversedBytes(value, 4);
    } else if (offset == kDmaLow && bytes == 4) {
        runDma(u64{std::exchange(dmaHigh_, 0)} << 32 | reversedBytes(value, 4));
    } else {
        log().error("write of {} bytes at offset {}, which takes no such write", bytes, offset);
    }
}

void FwCfg::runDma(u64 descriptor) {
    std::array<u8, 16> fields{};
    bus_.copyFromGuest(descriptor, fields);
    const u64 control = bigEndian(fields, 0, 4), length = bigEndian(fields, 4, 4),
              address = bigEndian(fields, 8, 8);
    if ((control & kDmaSelect) != 0) {
        select(control >> 16);
    }
    const std::optional<u64> target = bus_.ramOffset(address, length, true);
    bool failed = false;
    if ((control & kDmaRead) != 0 && target) {
        const std::span<u8> memory = bus_.ram().modify(*target, length);
        const std::span<const u8> source = unread().first(std::min<u64>(length, unread().size()));
        std::fill(std::ranges::copy(source, memory.begin()).out, memory.end(), 0);
    } else if ((control & (kDmaRead | kDmaWrite)) != 0 && length != 0) {
        log().error("DMA that writes to an item, or reads into what is not RAM");
        failed = true;
    }
    skip((control & (kDmaRead | kDmaSkip)) != 0 ? length : 0);
    bus_.copyToGuest(descriptor, Bytes{}.be(4, failed ? kDmaError : 0));
}

}  // namespace glassbox::devices
