#include "emu/host/overlay_disk.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace glassbox::emu {

namespace {

// As in QEMU, since /tmp is often small.
File temporaryFile() {
    const char* chosen = std::getenv("TMPDIR");
    const std::string folder = chosen != nullptr ? chosen : "/var/tmp";
    return {"a temporary file in", folder, open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)};
}

}  // namespace

OverlayDisk::OverlayDisk(std::shared_ptr<Disk> base) : base_(std::move(base)), file_(temporaryFile()) {}

bool OverlayDisk::read(u64 offset, std::span<u8> into) {
    while (!into.empty()) {
        const bool isHere = holds(offset);
        u64 length = kBlockBytes - offset % kBlockBytes;
        while (length < into.size() && holds(offset + length) == isHere) {
            length += kBlockBytes;
        }
        const std::span part = into.first(std::min<u64>(length, into.size()));
        if (isHere ? pread(file_.descriptor(), part.data(), part.size(), offset) != std::ssize(part)
                   : !base_->read(offset, part)) {
            return false;
        }
        offset += part.size();
        into = into.subspan(part.size());
    }
    return true;
}

bool OverlayDisk::write(u64 offset, std::span<const u8> bytes) {
    return bytes.empty() || (copyUp(offset) && copyUp(offset + bytes.size()) && store(offset, bytes));
}

bool OverlayDisk::store(u64 offset, std::span<const u8> bytes) {
    if (pwrite(file_.descriptor(), bytes.data(), bytes.size(), offset) != std::ssize(bytes)) {
        return false;
    }
    const u64 end = (offset + bytes.size() - 1) / kBlockBytes + 1;
    isWritten_.resize(std::max<u64>(isWritten_.size(), end));
    std::fill(isWritten_.begin() + offset / kBlockBytes, isWritten_.begin() + end, true);
    return true;
}

// A write that begins or ends inside a block must keep the rest of it.
bool OverlayDisk::copyUp(u64 edge) {
    const u64 start = edge - edge % kBlockBytes;
    std::array<u8, kBlockBytes> block{};
    return start == edge || holds(start) || (base_->read(start, block) && store(start, block));
}

}  // namespace glassbox::emu
