#include "emu/host/raw_disk.h"

#include <unistd.h>

#include <algorithm>

namespace glassbox::emu {

RawDisk::RawDisk(std::string_view role, const std::string& path, bool isReadOnly)
    : file_(role, path, isReadOnly ? File::Mode::Read : File::Mode::Update),
      size_(file_.size()),
      isReadOnly_(isReadOnly) {}

bool RawDisk::read(u64 offset, std::span<u8> into) {
    const ssize_t count = pread(file_.descriptor(), into.data(), into.size(), offset);
    if (count < 0) {
        return false;
    }
    std::ranges::fill(into.subspan(count), 0);
    return true;
}

bool RawDisk::write(u64 offset, std::span<const u8> bytes) {
    return pwrite(file_.descriptor(), bytes.data(), bytes.size(), offset) == std::ssize(bytes);
}

bool RawDisk::flush() { return isReadOnly_ || fdatasync(file_.descriptor()) == 0; }

u64 RawDisk::nextData(u64 offset) {
    const off_t found = lseek(file_.descriptor(), offset, SEEK_DATA);
    return found >= 0 ? found : (errno == ENXIO ? size_ : offset);
}

}  // namespace glassbox::emu
