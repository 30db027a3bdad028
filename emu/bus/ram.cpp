#include "emu/bus/ram.h"

namespace glassbox::emu {

std::span<u8> Ram::modify(u64 offset, u64 bytes) {
    if (beforeFirstWrite_ && bytes != 0) {
        for (PageFrame frame = frameAt(offset); frame <= frameAt(offset + bytes - 1); ++frame) {
            noteWrite(frame);
        }
    }
    if (modified_) {
        modified_(offset, bytes);
    }
    return revert(offset, bytes);
}

std::span<u8> Ram::clear() {
    const std::span<u8> all = modify(0, size());
    memory_.clear();
    return all;
}

std::span<u8> Ram::revert(u64 offset, u64 bytes) {
    if (watcher_ != nullptr) {
        watcher_->beforeWrite(offset, bytes);
    }
    return {memory_.data() + offset, bytes};
}

}  // namespace glassbox::emu
