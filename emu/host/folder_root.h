#pragma once

#include <utility>

#include "emu/io/folder.h"

namespace glassbox::emu {

// Passes on the result of a system call that has succeeded.
template <typename Result>
Result checked(Result result) {
    return result >= 0 ? result : (throwErrno(errno), result);
}

inline bool isPlain(u32 mode) { return S_ISREG(mode) || S_ISDIR(mode); }

// Owns a descriptor.
class Descriptor {
public:
    // Takes the result of a call that opens a file.
    explicit Descriptor(int result) : number_(checked(result)) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&&) = delete;
    ~Descriptor();

    int number() const { return number_; }
    // A name for its file, for calls that do not take a descriptor opened with O_PATH.
    std::string alias() const { return "/proc/self/fd/" + std::to_string(number_); }
    // The same for a regular file or a folder. That of a link, a device or a pipe must not be opened.
    std::string plainAlias() const;
    Folder::Status status() const;

private:
    int number_;
};

// The one way to the files of a shared folder. The kernel resolves each path beneath it and follows no
// symbolic link, so nothing outside can be reached, whatever is renamed meanwhile. Methods throw
// std::system_error.
class FolderRoot {
public:
    struct Entry {
        Descriptor folder;
        std::string name;
    };

    // It is opened when first used.
    explicit FolderRoot(std::string path) : path_(std::move(path)) {}

    // Opens the file or the link with O_PATH.
    Descriptor locate(const std::string& path);
    // The same, if there is one.
    std::optional<Descriptor> find(const std::string& path);
    // The folder that holds a path, which need not exist, and its name there.
    Entry locateEntry(const std::string& path);
    // The guest sees one file system, so its numbers for inodes tell the host's devices apart.
    u64 inodeOf(dev_t device, u64 inode) const { return inode ^ (device ^ device_) << 48; }
    u64 inodeOf(const Descriptor& file) const;

private:
    std::string path_;
    std::optional<Descriptor> root_;
    dev_t device_ = 0;
};

}  // namespace glassbox::emu
