#pragma once

#include <functional>
#include <span>

#include "emu/base/state_visitor.h"
#include "ir/host_memory.h"
#include "ir/page.h"

namespace glassbox::emu {

// A page of RAM, by number.
using PageFrame = u32;

constexpr PageFrame frameAt(u64 ramOffset) { return ramOffset >> ir::kPageShift; }

// Told of a write to RAM before it lands, so that whatever was derived from the old bytes can be dropped.
class RamWatcher {
public:
    virtual ~RamWatcher() = default;
    virtual void beforeWrite(u64 offset, u64 bytes) = 0;
    // Only while the RAM is contended.
    virtual void beforeRead(u64 offset, u64 bytes) = 0;
};

// All of a machine's RAM, addressed by offset. It starts as zeros, and takes host memory as it is touched.
class Ram {
public:
    // `bytes` is a multiple of the page size.
    explicit Ram(u64 bytes) : memory_(bytes, ir::HostMemory::Pages::Huge), written_(frameAt(bytes)) {}

    u64 size() const { return memory_.size(); }
    std::span<const u8> view(u64 offset, u64 bytes) const {
        if (isContended_) {
            watcher_->beforeRead(offset, bytes);
        }
        return {memory_.data() + offset, bytes};
    }
    // The bytes, to be written before the guest runs again. For loaders and DMA.
    std::span<u8> modify(u64 offset, u64 bytes);
    // The same, for putting back what was there before. It does not count as a write.
    std::span<u8> revert(u64 offset, u64 bytes);
    // Zeroes all of it, and gives it for modifying.
    std::span<u8> clear();

    // For the watcher's own use: writes through this pointer are not reported.
    u8* unwatched() const { return memory_.data(); }
    void setWatcher(RamWatcher* watcher) { watcher_ = watcher; }
    // It is while another thread runs a CPU.
    void setContended(bool isContended) { isContended_ = isContended; }
    // For a debugger, whose watchpoints see only the CPU: it is told of each modify().
    void onModify(std::function<void(u64 offset, u64 bytes)> listener) { modified_ = std::move(listener); }

    // The listener is told before the first write to each frame, and again once it has been marked unwritten.
    // The CPU must not be left with the right to write to it: see Executor::revokeWrites().
    void trackWrites(std::function<void(PageFrame)> listener) { beforeFirstWrite_ = std::move(listener); }
    void markUnwritten(PageFrame frame) { written_.data()[frame] = 0; }
    bool awaitsFirstWrite(PageFrame frame) const { return beforeFirstWrite_ && written_.data()[frame] == 0; }
    void noteWrite(PageFrame frame) {
        if (awaitsFirstWrite(frame)) {
            written_.data()[frame] = 1;
            beforeFirstWrite_(frame);
        }
    }

    void visitState(StateVisitor& v) {
        v.bytes("contents", v.isLoading() ? modify(0, size()) : std::span{memory_.data(), size()});
    }

private:
    ir::HostMemory memory_;
    ir::HostMemory written_;  // A byte for each frame.
    RamWatcher* watcher_ = nullptr;
    bool isContended_ = false;
    std::function<void(u64, u64)> modified_;
    std::function<void(PageFrame)> beforeFirstWrite_;
};

}  // namespace glassbox::emu
