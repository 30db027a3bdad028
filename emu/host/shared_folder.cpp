#include "emu/host/shared_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <climits>

namespace glassbox::emu {

namespace {

constexpr std::size_t kMostOpenFiles = 512;
constexpr u32 kPermissions = 07777, kHostPermissions = 01777;
// QEMU's names, so that a folder can be used with either.
constexpr const char *kUser = "user.virtfs.uid", *kGroup = "user.virtfs.gid", *kMode = "user.virtfs.mode",
                     *kDevice = "user.virtfs.rdev";

SharedFolder::Status hostStatus(const Descriptor& file) {
    SharedFolder::Status status{};
    checked(fstat(file.number(), &status));
    return status;
}

bool isPlain(u32 mode) { return S_ISREG(mode) || S_ISDIR(mode); }

// The alias of a link, a device or a pipe must not be used.
std::string plainAlias(const Descriptor& file) {
    if (const u32 mode = hostStatus(file).st_mode; !isPlain(mode)) {
        throwErrno(S_ISLNK(mode) ? ELOOP : ENXIO);
    }
    return file.alias();
}

void setAttribute(const Descriptor& file, const char* name, auto value) {
    checked(setxattr(plainAlias(file).c_str(), name, &value, sizeof value, 0));
}

void getAttribute(const Descriptor& file, const char* name, auto& field) {
    if (auto value = field; getxattr(file.alias().c_str(), name, &value, sizeof value) == sizeof value) {
        field = value;
    }
}

}  // namespace

void SharedFolder::requireWritable() const {
    if (spec_.isReadOnly) {
        throwErrno(EROFS);
    }
}

FolderRoot::Entry SharedFolder::entryToChange(const std::string& path) {
    requireWritable();
    return root_.locateEntry(path);
}

const Descriptor* SharedFolder::findOpened(const Node& node) const {
    const auto found = opened_.find(node.key);
    const bool isIt = node.isOpen && found != opened_.end() && found->second.flags == node.flags &&
                      found->second.inode == node.inode;
    return isIt ? &found->second.descriptor : nullptr;
}

const Descriptor& SharedFolder::keep(const Node& node, Descriptor descriptor) {
    if (opened_.erase(node.key) == 0 && opened_.size() == kMostOpenFiles) {
        opened_.erase(std::prev(opened_.end()));
    }
    const u64 inode = statusOf(descriptor).st_ino;
    return opened_.emplace(node.key, Opened{std::move(descriptor), node.flags, inode})
        .first->second.descriptor;
}

const Descriptor& SharedFolder::opened(const Node& node) {
    if (!node.isOpen) {
        throwErrno(EBADF);
    }
    const Descriptor* found = findOpened(node);
    return found != nullptr ? *found : keep(node, openPlainFile(node.path, node.flags));
}

Descriptor SharedFolder::locate(const Node& node) {
    const Descriptor* found = findOpened(node);
    return found != nullptr ? Descriptor{fcntl(found->number(), F_DUPFD_CLOEXEC, 0)}
                            : root_.locate(node.path);
}

Descriptor SharedFolder::openPlainFile(const std::string& path, u32 flags) {
    if ((flags & (O_ACCMODE | O_TRUNC)) != O_RDONLY) {
        requireWritable();
    }
    const Descriptor place = root_.locate(path);
    return Descriptor{
        ::open(plainAlias(place).c_str(), (flags & (O_ACCMODE | O_APPEND | O_TRUNC)) | O_CLOEXEC)};
}

SharedFolder::Status SharedFolder::statusOf(const Descriptor& file) const {
    Status status = hostStatus(file);
    status.st_ino ^= (status.st_dev ^ root_.device()) << 48;  // The guest sees one file system.
    if (isMapped() && isPlain(status.st_mode)) {
        getAttribute(file, kUser, status.st_uid);
        getAttribute(file, kGroup, status.st_gid);
        getAttribute(file, kMode, status.st_mode);
        getAttribute(file, kDevice, status.st_rdev);
    }
    return status;
}

SharedFolder::Usage SharedFolder::usage(const Node& node) {
    Usage numbers{};
    checked(fstatfs(locate(node).number(), &numbers));
    return numbers;
}

u32 SharedFolder::hostMode(u32 mode) const {
    return isMapped() ? (S_ISDIR(mode) ? 0700 : 0600) : mode & kHostPermissions;
}

void SharedFolder::setOwner(const Descriptor& file, Owner owner) const {
    if (!isMapped()) {
        if (fchownat(file.number(), "", owner.user, owner.group, AT_EMPTY_PATH) != 0 &&
            spec_.security == FolderSpec::Security::Passthrough) {
            throwErrno(errno);
        }
        return;
    }
    for (const auto& [name, id] : {std::pair{kUser, owner.user}, std::pair{kGroup, owner.group}}) {
        if (id != ~0U) {
            setAttribute(file, name, id);
        }
    }
}

// Gives a new file its owner, and its mode whatever the host's umask is.
SharedFolder::Status SharedFolder::stamp(const Descriptor& file, u32 mode, Owner owner) const {
    if (isMapped()) {
        setAttribute(file, kMode, mode);
    } else if (isPlain(mode)) {
        chmod(plainAlias(file).c_str(), hostMode(mode));  // Some file systems have no modes.
    }
    setOwner(file, owner);
    return statusOf(file);
}

void SharedFolder::change(const Node& node, const Changes& changes) {
    requireWritable();
    const Descriptor file = locate(node);
    if (changes.size) {
        const bool canWrite = findOpened(node) != nullptr && (node.flags & O_ACCMODE) != O_RDONLY;
        checked(canWrite ? ftruncate(file.number(), *changes.size)
                         : truncate(plainAlias(file).c_str(), *changes.size));
    }
    if (changes.owner.user != ~0U || changes.owner.group != ~0U) {
        setOwner(file, changes.owner);
    }
    if (changes.mode && isMapped()) {
        setAttribute(file, kMode, (statusOf(file).st_mode & S_IFMT) | (*changes.mode & kPermissions));
    } else if (changes.mode) {
        const u32 type = hostStatus(file).st_mode;
        const std::string alias = S_ISFIFO(type) || S_ISSOCK(type) ? file.alias() : plainAlias(file);
        checked(chmod(alias.c_str(), hostMode(*changes.mode)));
    }
    checked(utimensat(file.number(), "", changes.times.data(), AT_EMPTY_PATH));
}

SharedFolder::Status SharedFolder::open(const Node& node, u32 onceFlags) {
    return statusOf(keep(node, openPlainFile(node.path, node.flags | onceFlags)));
}

SharedFolder::Status SharedFolder::create(const Node& node, u32 onceFlags, u32 mode, Owner owner) {
    const auto [folder, name] = entryToChange(node.path);
    const int flags = (node.flags & (O_ACCMODE | O_APPEND)) | O_CREAT | O_EXCL | O_CLOEXEC;
    const int result =
        openat(folder.number(), name.c_str(), flags, hostMode(S_IFREG | (mode & kPermissions)));
    if (result < 0 && errno == EEXIST && (onceFlags & O_EXCL) == 0) {
        return open(node, onceFlags);
    }
    return stamp(keep(node, Descriptor{result}), S_IFREG | (mode & kPermissions), owner);
}

std::size_t SharedFolder::read(const Node& node, u64 offset, std::span<u8> into) {
    return checked(pread(opened(node).number(), into.data(), into.size(), offset));
}

std::size_t SharedFolder::write(const Node& node, u64 offset, std::span<const u8> bytes) {
    return checked(pwrite(opened(node).number(), bytes.data(), bytes.size(), offset));
}

void SharedFolder::sync(const Node& node) { checked(fsync(opened(node).number())); }

void SharedFolder::list(const Node& node, u64 offset, const std::function<bool(const Listed&)>& take) {
    const int folder = opened(node).number();
    checked(lseek(folder, offset, SEEK_SET));
    alignas(dirent64) std::array<char, 8192> buffer{};
    while (const ssize_t count = checked(getdents64(folder, buffer.data(), buffer.size()))) {
        for (ssize_t at = 0; at < count;) {
            const auto& entry = reinterpret_cast<const dirent64&>(buffer[at]);
            const u32 mode = isMapped() && entry.d_type == DT_REG ? 0 : DTTOIF(entry.d_type);
            if (!take({entry.d_name, entry.d_ino, static_cast<u64>(entry.d_off), mode})) {
                return;
            }
            at += entry.d_reclen;
        }
    }
}

// In a mapped folder, all but folders are regular files.
SharedFolder::Status SharedFolder::make(const std::string& path, u32 mode, Owner owner,
                                        const std::string& target, u64 device) {
    const auto [folder, name] = entryToChange(path);
    if (S_ISDIR(mode)) {
        checked(mkdirat(folder.number(), name.c_str(), hostMode(mode)));
    } else if (isMapped()) {
        const Descriptor file{
            openat(folder.number(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, hostMode(mode))};
        checked(::write(file.number(), target.data(), target.size()));
        setAttribute(file, kDevice, device);
    } else if (S_ISLNK(mode)) {
        checked(symlinkat(target.c_str(), folder.number(), name.c_str()));
    } else if (S_ISREG(mode) || S_ISFIFO(mode) || S_ISSOCK(mode)) {
        checked(mknodat(folder.number(), name.c_str(), (mode & S_IFMT) | hostMode(mode), 0));
    } else {
        throwErrno(EPERM);
    }
    return stamp(root_.locate(path), mode, owner);
}

std::string SharedFolder::readLink(const Node& node) {
    const Descriptor file = locate(node);
    if (!S_ISLNK(statusOf(file).st_mode)) {
        throwErrno(EINVAL);
    }
    std::string target(PATH_MAX, '\0');
    target.resize(
        checked(S_ISLNK(hostStatus(file).st_mode)
                    ? readlinkat(file.number(), "", target.data(), target.size())
                    : ::read(openPlainFile(node.path, O_RDONLY).number(), target.data(), target.size())));
    return target;
}

void SharedFolder::link(const std::string& existing, const std::string& path) {
    const FolderRoot::Entry source = entryToChange(existing), target = entryToChange(path);
    checked(
        linkat(source.folder.number(), source.name.c_str(), target.folder.number(), target.name.c_str(), 0));
}

void SharedFolder::rename(const std::string& from, const std::string& to) {
    const FolderRoot::Entry source = entryToChange(from), target = entryToChange(to);
    checked(
        renameat(source.folder.number(), source.name.c_str(), target.folder.number(), target.name.c_str()));
}

void SharedFolder::remove(const std::string& path, bool isFolder) {
    const auto [folder, name] = entryToChange(path);
    checked(unlinkat(folder.number(), name.c_str(), isFolder ? AT_REMOVEDIR : 0));
}

}  // namespace glassbox::emu
