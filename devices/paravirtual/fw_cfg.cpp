#include "devices/paravirtual/fw_cfg.h"

#include <algorithm>
#include <array>
#include <utility>

#include "emu/bus/dma_limit.h"

namespace glassbox::devices {

namespace {

constexpr u16 kFirstFile = 0x20, kWriteChannel = 0x4000;
constexpr u32 kDmaError = 1 << 0, kDmaRead = 1 << 1, kDmaSkip = 1 << 2, kDmaSelect = 1 << 3,
              kDmaWrite = 1 << 4;
constexpr std::array<u8, 8> kDmaSignature{'Q', 'E', 'M', 'U', ' ', 'C', 'F', 'G'};

}  // namespace

FwCfg::FwCfg(emu::Bus& bus, Form form)
    : bus_(bus), form_(form), offsets_(form == Form::Ports ? Offsets{0, 1, 4} : Offsets{8, 0, 16}) {
    add(Key::Signature, Bytes{}.text("QEMU"));
    add(Key::Features, Bytes{}.le(4, 0b11));  // Both interfaces.
    add(Key::Directory, Bytes(4));
}

void FwCfg::addWithSize(Key sizeKey, Key dataKey, Bytes contents) {
    add(sizeKey, Bytes{}.le(4, contents.size()));
    add(dataKey, std::move(contents));
}

u16 FwCfg::addToDirectory(std::string_view name, u64 bytes) {
    const u16 key = kFirstFile + fileCount_++;
    Bytes& directory = items_[static_cast<u16>(Key::Directory)];
    storeLittleEndian(directory, 0, 4, reversedBytes(fileCount_, 4));
    directory.be(4, bytes).be(2, key).zeros(2).text(name, kNameBytes);
    return key;
}

FwCfg::Key FwCfg::addFile(std::string_view name, Bytes contents) {
    const auto key = static_cast<Key>(addToDirectory(name, contents.size()));
    add(key, std::move(contents));
    return key;
}

bool FwCfg::hasFile(std::string_view name) const {
    constexpr std::size_t kEntryBytes = 8 + kNameBytes;
    const std::span directory{items_.at(static_cast<u16>(Key::Directory))};
    const Bytes wanted = Bytes{}.text(name, kNameBytes);
    for (std::size_t count = 0; count < fileCount_; ++count) {
        if (std::ranges::equal(directory.last((count + 1) * kEntryBytes).subspan(8, kNameBytes), wanted)) {
            return true;
        }
    }
    return false;
}

void FwCfg::addWritableFile(std::string_view name, std::span<u8> contents) {
    writableFiles_[addToDirectory(name, contents.size())] = contents;
}

void FwCfg::select(u16 key) {
    selected_ = key & ~kWriteChannel;
    position_ = 0;
    if (supplier_ != nullptr) {
        supplier_->noteSelected(static_cast<Key>(selected_));
    }
}

std::span<const u8> FwCfg::unread() const {
    std::span<const u8> whole;
    if (const auto item = items_.find(selected_); item != items_.end()) {
        whole = item->second;
    } else if (const auto file = writableFiles_.find(selected_); file != writableFiles_.end()) {
        whole = file->second;
    } else if (supplier_ != nullptr) {
        whole = supplier_->item(static_cast<Key>(selected_));
    }
    return whole.subspan(std::min<u64>(position_, whole.size()));
}

u64 FwCfg::peek(u64 offset, unsigned bytes) {
    if (offset == offsets_.data) {
        return littleEndian(unread(), 0, bytes);
    }
    return offset >= offsets_.dma ? littleEndian(kDmaSignature, offset - offsets_.dma, bytes) : 0;
}

u64 FwCfg::read(u64 offset, unsigned bytes) {
    const u64 value = peek(offset, bytes);
    skip(offset == offsets_.data ? bytes : 0);
    return value;
}

void FwCfg::write(u64 offset, unsigned bytes, u64 value) {
    if (offset == offsets_.selector && bytes == 2) {
        select(form_ == Form::Ports ? value : reversedBytes(value, 2));
    } else if (offset == offsets_.dma && bytes == 8) {
        runDma(reversedBytes(value, 8));
    } else if (offset == offsets_.dma && bytes == 4) {
        dmaHigh_ = reversedBytes(value, 4);
    } else if (offset == offsets_.dma + 4 && bytes == 4) {
        runDma(u64{std::exchange(dmaHigh_, 0)} << 32 | reversedBytes(value, 4));
    } else {
        log().error("write of {} bytes at offset {}, which takes no such write", bytes, offset);
    }
}

bool FwCfg::readInto(u64 address, u64 length) {
    const std::optional<u64> target = bus_.ramOffset(address, length, true);
    if (!target || address >= emu::kDmaLimit) {
        log().error("DMA into what is not RAM");
        return false;
    }
    const std::span<u8> memory = bus_.ram().modify(*target, length);
    const std::span<const u8> source = unread().first(std::min<u64>(length, unread().size()));
    std::fill(std::ranges::copy(source, memory.begin()).out, memory.end(), 0);
    return true;
}

bool FwCfg::writeFrom(u64 address, u64 length) {
    const auto file = writableFiles_.find(selected_);
    if (file == writableFiles_.end() || length > unread().size()) {
        log().error("DMA that writes to a read-only item, or past the end of a file");
        return false;
    }
    bus_.copyFromGuest(address, file->second.subspan(position_, length));
    return true;
}

void FwCfg::runDma(u64 descriptor) {
    std::array<u8, 16> fields{};
    bus_.copyFromGuest(descriptor, fields);
    const u64 control = bigEndian(fields, 0, 4), length = bigEndian(fields, 4, 4),
              address = bigEndian(fields, 8, 8);
    if ((control & kDmaSelect) != 0) {
        select(control >> 16);
    }
    bool succeeded = true;
    if (length != 0 && (control & (kDmaRead | kDmaWrite)) != 0) {
        succeeded = (control & kDmaRead) != 0 ? readInto(address, length) : writeFrom(address, length);
    }
    skip((control & (kDmaRead | kDmaWrite | kDmaSkip)) != 0 ? length : 0);
    bus_.copyToGuest(descriptor, Bytes{}.be(4, succeeded ? 0 : kDmaError));
}

}  // namespace glassbox::devices
