#pragma once

#include <functional>

#include "emu/host/fat/layout.h"
#include "emu/host/folder_root.h"

namespace glassbox::emu::fat {

// These throw std::system_error. Reading falls short only at the end of the file.
std::size_t readAt(const Descriptor& file, u64 offset, std::span<u8> into);
void writeAt(const Descriptor& file, u64 offset, std::span<const u8> bytes);

// The whole disk, in a sparse temporary file. Methods throw std::system_error.
class Volume {
public:
    explicit Volume(const Layout& layout);
    Volume(const Volume&) = delete;
    Volume& operator=(const Volume&) = delete;
    ~Volume();

    const Layout& layout() const { return layout_; }
    const Descriptor& file() const { return file_; }
    std::vector<u8> bytesAt(u64 offset, u64 count) const;
    // Shows the first `size` bytes of those clusters, in parts.
    using Visitor = std::function<void(std::span<const u8> part)>;
    void forEachPart(std::span<const u32> clusters, u64 size, const Visitor& visit) const;

    // Makes the file outlast the process as it is now, and returns its path.
    const std::string& keep();
    // It will be removed at the end after all.
    void release() { isKept_ = false; }
    bool isKept() const { return isKept_; }
    const std::string& path() const { return path_; }

private:
    int create();

    const Layout layout_;
    std::string path_;  // Empty while it has no name.
    Descriptor file_;
    bool isKept_ = false;
};

}  // namespace glassbox::emu::fat
