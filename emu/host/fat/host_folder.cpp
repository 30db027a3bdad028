#include "emu/host/fat/host_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <cstdio>
#include <memory>
#include <random>

#include "emu/host/fat/names.h"

namespace glassbox::emu::fat {

namespace {

class Hasher {
public:
    Hasher() { XXH3_128bits_reset(state_.get()); }

    void add(std::span<const u8> part) { XXH3_128bits_update(state_.get(), part.data(), part.size()); }
    Hash result() const {
        const XXH128_hash_t hash = XXH3_128bits_digest(state_.get());
        return {hash.low64, hash.high64};
    }

private:
    std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state_{XXH3_createState(), XXH3_freeState};
};

Descriptor openToRead(const Descriptor& located) {
    return Descriptor{open(located.plainAlias().c_str(), O_RDONLY | O_CLOEXEC)};
}

// Not every file system can do it.
void syncNames(const Descriptor& directory) { fsync(openToRead(directory).number()); }

}  // namespace

Hash hashOf(const Volume& volume, const Item& file) {
    Hasher hasher;
    volume.forEachPart(file.clusters, file.size, [&](std::span<const u8> part) { hasher.add(part); });
    return hasher.result();
}

HostFolder::Found HostFolder::look(const std::string& path) {
    const std::optional<Descriptor> located = root_.find(path);
    if (!located) {
        return {};
    }
    const Folder::Status status = located->status();
    if (!S_ISREG(status.st_mode) || status.st_size > UINT32_MAX) {
        return {status.st_mode};
    }
    const Descriptor file = openToRead(*located);
    Hasher hasher;
    std::vector<u8> part(64 << 10);
    for (u64 offset = 0; !part.empty(); offset += part.size()) {
        part.resize(readAt(file, offset, part));
        hasher.add(part);
    }
    return {status.st_mode, hasher.result()};
}

void HostFolder::addDirectory(const std::string& path) {
    const FolderRoot::Entry place = root_.locateEntry(path);
    if (!S_ISDIR(look(path).mode)) {
        checked(mkdirat(place.folder.number(), place.name.c_str(), 0777));
        syncNames(place.folder);
    }
}

void HostFolder::remove(const std::string& path, bool isDirectory) {
    const FolderRoot::Entry place = root_.locateEntry(path);
    checked(unlinkat(place.folder.number(), place.name.c_str(), isDirectory ? AT_REMOVEDIR : 0));
    syncNames(place.folder);
}

std::string HostFolder::newDraftName() {
    std::random_device random;
    return fmt::format("{}{:08x}{:08x}", kDraftPrefix, random(), random());
}

// Where the file system allows, it has no name until it is whole.
HostFolder::Draft::Draft(HostFolder& folder, const Volume& volume, const Item& file, std::optional<u32> mode)
    : folder_(folder) {
    const int top = folder.top_.number();
    int number = openat(top, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode.value_or(0666) & 0777);
    if (number < 0) {
        name_ = folder.newDraftName();
        number =
            openat(top, name_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode.value_or(0666) & 0777);
    }
    const Descriptor& own = file_.emplace(number);
    try {
        u64 offset = 0;
        volume.forEachPart(file.clusters, file.size, [&](std::span<const u8> part) {
            writeAt(own, std::exchange(offset, offset + part.size()), part);
        });
        if (mode) {
            fchmod(own.number(), *mode & 0777);
        }
        checked(fsync(own.number()));
    } catch (const std::system_error&) {
        discard();
        throw;
    }
}

HostFolder::Draft::~Draft() { discard(); }

void HostFolder::Draft::discard() {
    if (!name_.empty()) {
        unlinkat(folder_.top_.number(), name_.c_str(), 0);
    }
}

void HostFolder::Draft::setAside() {
    if (file_ && name_.empty()) {
        const std::string name = folder_.newDraftName();
        checked(
            linkat(AT_FDCWD, file_->alias().c_str(), folder_.top_.number(), name.c_str(), AT_SYMLINK_FOLLOW));
        name_ = name;
    }
    file_.reset();
}

void HostFolder::Draft::add(const std::string& path) {
    const FolderRoot::Entry place = folder_.root_.locateEntry(path);
    const int top = folder_.top_.number(), into = place.folder.number();
    if (file_ && name_.empty()) {
        checked(linkat(AT_FDCWD, file_->alias().c_str(), into, place.name.c_str(), AT_SYMLINK_FOLLOW));
    } else if (renameat2(top, name_.c_str(), into, place.name.c_str(), RENAME_NOREPLACE) == 0) {
        name_.clear();
    } else {  // The file system may lack that flag.
        checked(linkat(top, name_.c_str(), into, place.name.c_str(), 0));
    }
    syncNames(place.folder);
}

void HostFolder::Draft::replace(const std::string& path) {
    setAside();
    const FolderRoot::Entry place = folder_.root_.locateEntry(path);
    checked(renameat(folder_.top_.number(), name_.c_str(), place.folder.number(), place.name.c_str()));
    name_.clear();
    syncNames(place.folder);
}

}  // namespace glassbox::emu::fat
