#include "emu/host/raw_disk.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

namespace glassbox::emu {

namespace {

// As /proc/locks shows QEMU to do, each user says what it does, and what it forbids to others, with a shared
// lock on one byte.
constexpr off_t kReads = 100, kWrites = 101, kForbidsWrites = 201;

struct flock lockOn(off_t byte, short type) {
    return {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

// Without O_NONBLOCK, a pipe would be waited for before it could be refused.
int openFlags(bool isReadOnly, DiskSpec::Cache cache) {
    return O_CLOEXEC | O_NONBLOCK | (isReadOnly ? O_RDONLY : O_RDWR) |
           (cache == DiskSpec::Cache::WriteThrough ? O_DSYNC : 0);
}

}  // namespace

RawDisk::RawDisk(std::string_view role, const DiskSpec& spec)
    : isReadOnly_(spec.isReadOnly || spec.isSnapshot),
      cache_(spec.cache),
      file_(role, spec.path, open(spec.path.c_str(), openFlags(isReadOnly_, cache_))),
      size_(file_.size()) {
    if (spec.isLocked) {
        lock();
    }
}

RawDisk::~RawDisk() {
    if (isUnflushed_) {
        RawDisk::flush();
    }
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
    isUnflushed_ = true;
    return pwrite(file_.descriptor(), bytes.data(), bytes.size(), offset) == std::ssize(bytes);
}

bool RawDisk::flush() {
    isUnflushed_ = false;
    return isReadOnly_ || cache_ == DiskSpec::Cache::Unsafe || fdatasync(file_.descriptor()) == 0;
}

u64 RawDisk::nextData(u64 offset) {
    const off_t found = lseek(file_.descriptor(), offset, SEEK_DATA);
    return found >= 0 ? found : (errno == ENXIO ? size_ : offset);
}

}  // namespace glassbox::emu
