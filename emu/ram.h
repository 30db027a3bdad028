#pragma once

#include <span>

#include "emu/state_visitor.h"
#include "ir/host_memory.h"

namespace glassbox::emu {

// Told of a write to RAM before it lands, so that whatever was derived from the old bytes can be dropped.
class RamWatcher {
public:
    virtual ~RamWatcher() = default;
    virtual void beforeWrite(u64 offset, u64 bytes) = 0;
};

// All of a machine's RAM, addressed by offset. It starts as zeros, and takes host memory as it is touched.
class Ram {
public:
    // `bytes` is a multiple of the page size.
    explicit Ram(u64 bytes) : memory_(bytes, ir::HostMemory::Pages::Huge) {}

    u64 size() const { return memory_.size(); }
    std::span<const u8> view(u64 offset, u64 bytes) const { return {memory_.data() + offset, bytes}; }
    // The bytes, to be written before the guest runs again. For loaders and DMA.
    std::span<u8> modify(u64 offset, u64 bytes) {
        if (watcher_ != nullptr) {
            watcher_->beforeWrite(offset, bytes);
        }
        return {memory_.data() + offset, bytes};
    }

    // For the watcher's own use: writes through this pointer are not reported.
    u8* unwatched() const { return memory_.data(); }
    void setWatcher(RamWatcher* watcher) { watcher_ = watcher; }

    void visitState(StateVisitor& v) { v.bytes("contents", modify(0, size())); }

private:
    ir::HostMemory memory_;
    RamWatcher* watcher_ = nullptr;
};

}  // namespace glassbox::emu
