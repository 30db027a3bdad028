#include "emu/host/folder_root.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace glassbox::emu {

Descriptor::~Descriptor() {
    if (number_ >= 0) {
        close(number_);
    }
}

Descriptor FolderRoot::locate(const std::string& path) {
    if (!root_) {
        root_.emplace(open(path_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
        struct stat status {};
        fstat(root_->number(), &status);
        device_ = status.st_dev;
    }
    const open_how how{.flags = O_PATH | O_NOFOLLOW | O_CLOEXEC,
                       .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
    const char* name = path.empty() ? "." : path.c_str();
    return Descriptor{static_cast<int>(syscall(SYS_openat2, root_->number(), name, &how, sizeof how))};
}

FolderRoot::Entry FolderRoot::locateEntry(const std::string& path) {
    const std::size_t slash = path.rfind('/');
    const std::string name = path.c_str() + (slash + 1);  // As the kernel will see it.
    if (name.empty() || name == "." || name == "..") {
        throwErrno(EINVAL);
    }
    return {locate(slash == std::string::npos ? "" : path.substr(0, slash)), name};
}

}  // namespace glassbox::emu
