#include "emu/host/overlay_disk.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "emu/host/disk_parts.h"

namespace glassbox::emu {

namespace {

// As in QEMU, since /tmp is often small.
File temporaryFile() {
    const char* chosen = std::getenv("TMPDIR");
    const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
    std::string path = folder + "/glassbox-XXXXXX";
    const int descriptor = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor >= 0) {
        unlink(path.c_str());
    }
    return {"a temporary file in", folder, descriptor};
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

// It leaves alone what is a hole already, so that a snapshot need not hold that.
bool OverlayDisk::zero(u64 offset, u64 bytes, Room room) {
    constexpr u64 kStepBytes = 1 << 20;
    const u64 end = offset + bytes, first = offset + -offset % kBlockBytes, last = end - end % kBlockBytes;
    if (first >= last) {
        return Disk::zero(offset, bytes, room);
    }
    for (u64 at = nextData(first); at < std::min(last, size()); at = nextData(at)) {
        at -= at % kBlockBytes;
        const u64 length = std::min(last - at, kStepBytes);
        if (!blank(at, length)) {
            return false;
        }
        if (at += length; at == last) {
            break;
        }
    }
    return Disk::zero(offset, first - offset, room) && Disk::zero(last, end - last, room);
}

u64 OverlayDisk::nextData(u64 offset) {
    const u64 below = base_->nextData(offset);
    for (u64 at = offset; at < std::min(below, endOfWrites()); at += kBlockBytes - at % kBlockBytes) {
        if (holds(at)) {
            return at;
        }
    }
    return below;
}

bool OverlayDisk::forEachWritten(u64 mostBytes, const Visitor& visit) {
    std::vector<u8> blocks;
    for (u64 offset = 0; offset < endOfWrites(); offset += std::max<u64>(blocks.size(), kBlockBytes)) {
        u64 length = 0;
        while (length < mostBytes && holds(offset + length)) {
            length += kBlockBytes;
        }
        blocks.resize(length);
        if (length != 0 && !(read(offset, blocks) && visit(offset, withinDisk(*this, offset, blocks)))) {
            return false;
        }
    }
    return true;
}

bool OverlayDisk::store(u64 offset, std::span<const u8> bytes) {
    if (pwrite(file_.descriptor(), bytes.data(), bytes.size(), offset) != std::ssize(bytes)) {
        return false;
    }
    markWritten(offset, bytes.size());
    return true;
}

// Of whole blocks. The file must reach past them, since a short read counts as a failure.
bool OverlayDisk::blank(u64 offset, u64 bytes) {
    const int descriptor = file_.descriptor();
    if ((offset + bytes > endOfWrites() && ftruncate(descriptor, offset + bytes) != 0) ||
        fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, bytes) != 0) {
        return Disk::zero(offset, bytes, Room::Keep);
    }
    markWritten(offset, bytes);
    return true;
}

void OverlayDisk::markWritten(u64 offset, u64 bytes) {
    const u64 end = (offset + bytes - 1) / kBlockBytes + 1;
    isWritten_.resize(std::max<u64>(isWritten_.size(), end));
    std::fill(isWritten_.begin() + offset / kBlockBytes, isWritten_.begin() + end, true);
}

// A write that begins or ends inside a block must keep the rest of it.
bool OverlayDisk::copyUp(u64 edge) {
    const u64 start = edge - edge % kBlockBytes;
    std::array<u8, kBlockBytes> block{};
    return start == edge || holds(start) || (base_->read(start, block) && store(start, block));
}

}  // namespace glassbox::emu
