#include "emu/host/raw_disk.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

namespace glassbox::emu {

namespace {

// As /proc/locks shows QEMU to do, each user says what it does, and what it forbids to others, with a shared
// lock on one byte.
constexpr off_t kReads = 100, kWrites = 101, kForbidsWrites = 201;

struct flock lockOn(off_t byte, short type) {
    return {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

bool isBlockDevice(const std::string& path) {
    std::error_code ignored;
    return std::filesystem::is_block_file(path, ignored);
}

// Without O_NONBLOCK, a pipe would be waited for before it could be refused. With O_EXCL, Linux refuses a
// device that it is using, and does not mount one that we have.
int openImage(std::string_view role, const DiskSpec& spec, bool isReadOnly, bool isDevice) {
    const bool isExclusive = isDevice && !isReadOnly && spec.isLocked;
    const int descriptor =
        open(spec.path.c_str(), O_CLOEXEC | O_NONBLOCK | (isReadOnly ? O_RDONLY : O_RDWR) |
                                    (spec.cache == DiskSpec::Cache::WriteThrough ? O_DSYNC : 0) |
                                    (isExclusive ? O_EXCL : 0));
    if (descriptor < 0 && errno == EBUSY && isExclusive) {
        throw InputError(fmt::format(
            "{} {}: mounted, or in use by another drive or program; to only read it, add readonly=on", role,
            quote(spec.path)));
    }
    return descriptor;
}

}  // namespace

RawDisk::RawDisk(std::string_view role, const DiskSpec& spec)
    : isReadOnly_(spec.isReadOnly || spec.isSnapshot),
      isDevice_(isBlockDevice(spec.path)),
      cache_(spec.cache),
      file_(role, spec.path, openImage(role, spec, isReadOnly_, isDevice_)),
      size_(isDevice_ ? deviceSize() : file_.size()) {
    if (spec.isLocked) {
        lock();
    }
}

RawDisk::~RawDisk() {
    if (isUnflushed_) {
        RawDisk::flush();
    }
}

u64 RawDisk::deviceSize() const {
    u64 bytes = 0;
    int isProtected = 0;
    if (ioctl(file_.descriptor(), BLKGETSIZE64, &bytes) != 0 ||
        ioctl(file_.descriptor(), BLKROGET, &isProtected) != 0) {
        file_.fail(std::strerror(errno));
    }
    if (isProtected != 0 && !isReadOnly_) {  // Linux opens it all the same, and fails each write.
        file_.fail("a read-only device; add readonly=on");
    }
    return bytes;
}

// Each takes its own locks before it looks, so two that start together cannot both go on. A file system with
// no locks is used without.
void RawDisk::lock() const {
    for (const off_t byte : {kReads, isReadOnly_ ? kReads : kWrites, kForbidsWrites}) {
        struct flock own = lockOn(byte, F_RDLCK);
        fcntl(file_.descriptor(), F_OFD_SETLK, &own);
    }
    const auto isHeld = [this](off_t byte) {
        struct flock other = lockOn(byte, F_WRLCK);
        return fcntl(file_.descriptor(), F_OFD_GETLK, &other) == 0 && other.l_type != F_UNLCK;
    };
    if (isHeld(kWrites)) {
        file_.fail("locked: another drive or program is writing to it");
    }
    if (!isReadOnly_ && isHeld(kForbidsWrites)) {
        file_.fail("locked against writing: another drive or program is using it");
    }
}

bool RawDisk::read(u64 offset, std::span<u8> into) {
    while (!into.empty()) {
        const ssize_t count = pread(file_.descriptor(), into.data(), into.size(), offset);
        if (count <= 0) {
            std::ranges::fill(into, 0);
            return count == 0;
        }
        offset += count;
        into = into.subspan(count);
    }
    return true;
}

bool RawDisk::write(u64 offset, std::span<const u8> bytes) {
    while (!bytes.empty()) {
        const ssize_t count = pwrite(file_.descriptor(), bytes.data(), bytes.size(), offset);
        if (count <= 0) {
            break;
        }
        offset += count;
        bytes = bytes.subspan(count);
    }
    isUnflushed_ = true;
    return bytes.empty();
}

// A hole is not written through, even in a file that is open for that.
bool RawDisk::zero(u64 offset, u64 bytes, Room room) {
    if (room == Room::Release && punchHole(offset, bytes)) {
        return cache_ != DiskSpec::Cache::WriteThrough || flush();
    }
    return Disk::zero(offset, bytes, room);
}

bool RawDisk::punchHole(u64 offset, u64 bytes) {
    isUnflushed_ = true;
    return fallocate(file_.descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, bytes) == 0;
}

bool RawDisk::flush() {
    const std::lock_guard lock{flushMutex_};
    isUnflushed_ = false;
    if (!isReadOnly_ && cache_ != DiskSpec::Cache::Unsafe && fdatasync(file_.descriptor()) != 0) {
        hasLostWrites_ = true;
    }
    return !hasLostWrites_;
}

bool RawDisk::endWithZeros(u64 offset, u64 bytes) {
    const int descriptor = file_.descriptor();
    isUnflushed_ = true;
    if (!isDevice_) {
        return ftruncate(descriptor, offset) == 0 && ftruncate(descriptor, offset + bytes) == 0;
    }
    // The quick way takes only whole sectors of the device.
    return offset + bytes <= size_ && (fallocate(descriptor, FALLOC_FL_ZERO_RANGE, offset, bytes) == 0 ||
                                       write(offset, std::vector<u8>(bytes)));
}

u64 RawDisk::nextData(u64 offset) {
    const off_t found = lseek(file_.descriptor(), offset, SEEK_DATA);
    return found >= 0 ? found : (errno == ENXIO ? size_ : offset);
}

}  // namespace glassbox::emu
