#include "emu/time/block_keeper.h"

#include <algorithm>

#include "emu/base/input_error.h"

namespace glassbox::emu {

BlockKeeper::Blocks::mapped_type BlockKeeper::readBlock(u64 offset) {
    auto block = std::make_shared<std::vector<u8>>(kBlockBytes);
    return inner().read(offset, *block) ? block : nullptr;
}

bool BlockKeeper::read(u64 offset, std::span<u8> into) {
    for (u64 block = offset & -kBlockBytes; base_ && block < offset + into.size(); block += kBlockBytes) {
        read_.insert(block);
    }
    return inner().read(offset, into);
}

bool BlockKeeper::write(u64 offset, std::span<const u8> bytes) {
    for (u64 block = offset & -kBlockBytes; base_ && block < offset + bytes.size(); block += kBlockBytes) {
        if (!originals_.contains(block)) {
            const Blocks::mapped_type original = readBlock(block);
            if (!original) {
                return false;
            }
            originals_[block] = original;
        }
        written_.insert(block);
    }
    return inner().write(offset, bytes);
}

bool BlockKeeper::zero(u64 offset, u64 bytes, Room room) {
    return base_ ? Disk::zero(offset, bytes, room) : inner().zero(offset, bytes, room);
}

BlockKeeper::Copy BlockKeeper::take() {
    if (!base_ || !written_.empty()) {
        const auto blocks = base_ ? std::make_shared<Blocks>(*base_) : std::make_shared<Blocks>();
        for (const u64 offset : written_) {
            (*blocks)[offset] = readBlock(offset);
            if (!(*blocks)[offset]) {
                throw InputError("a disk could not be read");
            }
        }
        base_ = blocks;
        written_.clear();
    }
    return base_;
}

void BlockKeeper::putBack(const Copy& copy) {
    if (copy != base_) {
        for (const Copy& each : {base_, copy}) {
            for (const auto& [offset, block] : *each) {
                written_.insert(offset);
            }
        }
        base_ = copy;
    }
    for (const u64 offset : written_) {
        const std::span block{*(copy->contains(offset) ? copy->at(offset) : originals_.at(offset))};
        if (!inner().write(offset, block.first(std::min(kBlockBytes, size() - std::min(offset, size()))))) {
            throw InputError("a disk could not be put back as it was");
        }
    }
    written_.clear();
}

}  // namespace glassbox::emu
