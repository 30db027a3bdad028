#pragma once

#include "emu/disk.h"
#include "emu/host/file.h"

namespace glassbox::emu {

// A file that holds a medium byte for byte.
class RawDisk final : public Disk {
public:
    RawDisk(std::string_view role, const std::string& path, bool isReadOnly);

    const File& file() const { return file_; }

    u64 size() const override { return size_; }
    bool isReadOnly() const override { return isReadOnly_; }
    bool read(u64 offset, std::span<u8> into) override;
    bool write(u64 offset, std::span<const u8> bytes) override;
    bool flush() override;
    u64 nextData(u64 offset) override;

private:
    File file_;
    u64 size_;
    bool isReadOnly_;
};

}  // namespace glassbox::emu
