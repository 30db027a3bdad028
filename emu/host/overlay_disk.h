#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "emu/host/file.h"
#include "emu/io/disk.h"

namespace glassbox::emu {

// A disk whose writes go to a temporary file, and leave what lies beneath as it is.
class OverlayDisk final : public Disk {
public:
    static constexpr u64 kBlockBytes = 4096;

    explicit OverlayDisk(std::shared_ptr<Disk> base);

    // Shows what has been written, in order and in runs of whole blocks. It stops, and returns false, if a
    // read fails or the visitor says so.
    using Visitor = std::function<bool(u64 offset, std::span<const u8> bytes)>;
    bool forEachWritten(u64 mostBytes, const Visitor& visit);

    u64 size() const override { return base_->size(); }
    bool isReadOnly() const override { return false; }
    bool read(u64 offset, std::span<u8> into) override;
    bool write(u64 offset, std::span<const u8> bytes) override;
    bool zero(u64 offset, u64 bytes, Room room) override;
    bool flush() override { return true; }
    u64 nextData(u64 offset) override;

private:
    // Whether the block at this offset has been written.
    bool holds(u64 offset) const {
        return offset / kBlockBytes < isWritten_.size() && isWritten_[offset / kBlockBytes];
    }
    u64 endOfWrites() const { return isWritten_.size() * kBlockBytes; }
    bool store(u64 offset, std::span<const u8> bytes);
    void markWritten(u64 offset, u64 bytes);
    bool blank(u64 offset, u64 bytes);
    bool copyUp(u64 edge);

    std::shared_ptr<Disk> base_;
    File file_;
    std::vector<bool> isWritten_;
};

}  // namespace glassbox::emu
