#include "emu/host/file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cstring>

namespace glassbox::emu {

namespace {

int openFlags(File::Mode mode) {
    switch (mode) {
        case File::Mode::Read: return O_RDONLY;
        case File::Mode::Write: return O_WRONLY | O_CREAT;
        case File::Mode::Append: return O_WRONLY | O_CREAT | O_APPEND;
        default: return O_WRONLY | O_CREAT | O_TRUNC;
    }
}

}  // namespace

File::File(std::string_view role, const std::string& path, Mode mode)
    : File(role, path, open(path.c_str(), O_CLOEXEC | openFlags(mode), 0666)) {}

File::File(std::string_view role, const std::string& path, int descriptor) : descriptor_(descriptor) {
    const int error = errno;
    label_ = fmt::format("{} {}", role, quote(path));
    if (descriptor_ < 0) {
        throw InputError(fmt::format("could not open {}: {}", label_, std::strerror(error)));
    }
}

File::~File() { close(descriptor_); }

void File::fail(std::string_view cause) const { throw InputError(fmt::format("{}: {}", label_, cause)); }

u64 File::size() const {
    struct stat status {};
    if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
        fail("not a regular file");
    }
    return status.st_size;
}

void File::readAt(u64 offset, std::span<u8> into) const {
    for (std::size_t done = 0; done < into.size();) {
        const ssize_t count = pread(descriptor_, &into[done], into.size() - done, offset + done);
        if (count <= 0) {
            fail(count == 0 ? "truncated" : std::strerror(errno));
        }
        done += count;
    }
}

std::vector<u8> File::contents() const {
    std::vector<u8> bytes(size());
    readAt(0, bytes);
    return bytes;
}

void File::write(std::span<const u8> bytes) const {
    if (!writeAll(descriptor_, bytes)) {
        fail(std::strerror(errno));
    }
}

void File::empty() const {
    if (ftruncate(descriptor_, 0) != 0 && errno != EINVAL) {
        fail(std::strerror(errno));
    }
}

Unpacker::Unpacker(const File& file) : file_(file) {
    lseek(file.descriptor(), 0, SEEK_SET);  // A pipe refuses, and is at its start anyway.
    stream_ = gzdopen(dup(file.descriptor()), "rb");
    if (stream_ == nullptr) {
        file.fail(std::strerror(errno));
    }
}

Unpacker::~Unpacker() { gzclose(stream_); }

bool Unpacker::isCompressed() const { return gzdirect(stream_) == 0; }

std::size_t Unpacker::read(std::span<u8> into) {
    const std::size_t count = gzfread(into.data(), 1, into.size(), stream_);
    int status = Z_OK;
    gzerror(stream_, &status);
    switch (status) {
        case Z_OK: return count;
        case Z_ERRNO: file_.fail(std::strerror(errno));
        case Z_BUF_ERROR: file_.fail("truncated gzip data");
        default: file_.fail("corrupt gzip data");
    }
}

bool writeAll(int descriptor, std::span<const u8> bytes) {
    while (!bytes.empty()) {
        const ssize_t count = write(descriptor, bytes.data(), bytes.size());
        if (count >= 0) {
            bytes = bytes.subspan(count);
        } else if (errno == EAGAIN) {
            pollfd room{descriptor, POLLOUT};
            poll(&room, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

}  // namespace glassbox::emu
