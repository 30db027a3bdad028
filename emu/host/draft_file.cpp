#include "emu/host/draft_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

namespace glassbox::emu {

namespace {

namespace fs = std::filesystem;

// A link stays a link, and what it leads to is replaced.
std::string resolved(const std::string& path) {
    std::error_code error;
    const fs::path whole = fs::weakly_canonical(fs::absolute(path, error), error);
    return error ? path : whole.string();
}

int openNameless(const fs::path& path) {
    return open(path.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
}

}  // namespace

DraftFile::DraftFile(std::string_view role, const std::string& path)
    : path_(resolved(path)), file_(role, path, openNameless(path_)) {
    if (std::error_code ignored; fs::exists(path_, ignored) && !fs::is_regular_file(path_, ignored)) {
        file_.fail("not a regular file");
    }
}

// open(2) gives this way to name such a file. It cannot replace one, as rename() does.
void DraftFile::publish() const {
    const std::string self = fmt::format("/proc/self/fd/{}", file_.descriptor());
    const std::string interim = fs::path(path_).replace_filename(fmt::format(".glassbox-{}", gettid()));
    if (linkat(AT_FDCWD, self.c_str(), AT_FDCWD, interim.c_str(), AT_SYMLINK_FOLLOW) != 0) {
        file_.fail(std::strerror(errno));
    }
    if (rename(interim.c_str(), path_.c_str()) != 0) {
        const int error = errno;
        unlink(interim.c_str());
        file_.fail(std::strerror(error));
    }
}

}  // namespace glassbox::emu
