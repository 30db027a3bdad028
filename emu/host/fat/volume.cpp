#include "emu/host/fat/volume.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "emu/host/paths.h"

namespace glassbox::emu::fat {

namespace {

constexpr u64 kMostPartBytes = 1 << 20;

std::string temporaryFolder() {
    const char* chosen = std::getenv("TMPDIR");
    return chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
}

// Returns the first name with which `make` does not fail for there being such a file.
std::string takeFreeName(const std::function<int(const char* path)>& make) {
    for (unsigned number = 1;; ++number) {
        std::string path = fmt::format("{}/glassbox-fat-{}-{}.img", temporaryFolder(), getpid(), number);
        if (make(path.c_str()) >= 0) {
            return path;
        }
        if (errno != EEXIST) {
            throwErrno(errno);
        }
    }
}

}  // namespace

std::size_t readAt(const Descriptor& file, u64 offset, std::span<u8> into) {
    std::size_t done = 0;
    for (ssize_t count = 1; count != 0 && done < into.size(); done += count) {
        count = checked(pread(file.number(), &into[done], into.size() - done, offset + done));
    }
    return done;
}

void writeAt(const Descriptor& file, u64 offset, std::span<const u8> bytes) {
    for (std::size_t done = 0; done < bytes.size();) {
        done += checked(pwrite(file.number(), &bytes[done], bytes.size() - done, offset + done));
    }
}

Volume::Volume(const Layout& layout) : layout_(layout), file_(create()) {
    checked(ftruncate(file_.number(), layout.diskBytes()));
}

Volume::~Volume() {
    if (!isKept_ && !path_.empty()) {
        unlink(path_.c_str());
    }
}

// Where the file system allows, it has no name until it needs one, so that a kill leaves nothing behind.
int Volume::create() {
    int number = open(temporaryFolder().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (number < 0) {
        path_ = takeFreeName([&](const char* path) {
            return number = open(path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
        });
    }
    return number;
}

std::vector<u8> Volume::bytesAt(u64 offset, u64 count) const {
    std::vector<u8> bytes(count);
    readAt(file_, offset, bytes);
    return bytes;
}

void Volume::forEachPart(std::span<const u32> clusters, u64 size, const Visitor& visit) const {
    while (size != 0 && !clusters.empty()) {
        u64 count = 1;
        while (count < clusters.size() && clusters[count] == clusters[0] + count &&
               count * layout_.clusterBytes() < kMostPartBytes) {
            ++count;
        }
        const u64 bytes = std::min(size, count * layout_.clusterBytes());
        visit(bytesAt(layout_.offsetOf(clusters[0]), bytes));
        clusters = clusters.subspan(count);
        size -= bytes;
    }
}

const std::string& Volume::keep() {
    checked(fdatasync(file_.number()));
    if (path_.empty()) {
        path_ = takeFreeName([this](const char* path) {
            return linkat(AT_FDCWD, file_.alias().c_str(), AT_FDCWD, path, AT_SYMLINK_FOLLOW);
        });
        syncFolderOf(path_);
    }
    isKept_ = true;
    return path_;
}

}  // namespace glassbox::emu::fat
