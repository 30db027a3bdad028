#include "emu/host/fat/builder.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <filesystem>

#include "emu/base/input_error.h"
#include "emu/host/fat/names.h"
#include "emu/host/fat/survey.h"
#include "emu/host/paths.h"

namespace glassbox::emu::fat {

namespace {

namespace fs = std::filesystem;

// The date in the upper half and the time in the lower. It is UTC, like the guest's clock.
u32 stampOf(std::time_t time) {
    constexpr std::time_t kFirst = 315'532'800, kLast = 4'354'819'199;  // From 1980 to 2107.
    time = std::clamp(time, kFirst, kLast);
    std::tm parts{};
    gmtime_r(&time, &parts);
    return u32(parts.tm_year - 80) << 25 | (parts.tm_mon + 1) << 21 | parts.tm_mday << 16 |
           parts.tm_hour << 11 | parts.tm_min << 5 | parts.tm_sec / 2;
}

void describe(std::span<u8> own, u8 attributes, u32 cluster, u32 size, u32 stamp) {
    own[entry::kAttributes] = attributes;
    store(own, entry::kCreated, 4, stamp);
    store(own, entry::kAccessed, 2, stamp >> 16);
    store(own, entry::kWritten, 4, stamp);
    store(own, entry::kClusterHigh, 2, cluster >> 16);
    store(own, entry::kClusterLow, 2, cluster);
    store(own, entry::kSize, 4, size);
}

void addFixedEntry(std::vector<u8>& entries, std::string_view name, u8 attributes, u32 cluster, u32 stamp) {
    entries.insert(entries.end(), name.begin(), name.end());
    entries.resize(entries.size() + entry::kBytes - name.size());
    describe(std::span{entries}.last(entry::kBytes), attributes, cluster, 0, stamp);
}

class Builder {
public:
    Builder(Volume& volume, const std::string& folder)
        : volume_(volume),
          layout_(volume.layout()),
          folder_(folder),
          root_(folder),
          fat_(layout_.fatBytes()) {}

    void build() {
        layout_.setLink(fat_, 0, layout_.mediaMark());
        layout_.setLink(fat_, 1, layout_.endMark());
        addDirectory("", 0, stampOf(0));
        writeAt(volume_.file(), 0, layout_.header(layout_.clusterLimit() - nextCluster_));
        for (const unsigned copy : {0, 1}) {
            writeAt(volume_.file(), layout_.fatOffset(copy), fat_);
        }
    }

    const std::vector<std::string>& omissions() const { return omissions_; }

private:
    struct Item {
        std::string name;
        std::string source;  // Its path, or that of the file that it links to.
        Folder::Status status;
        bool isLink;
    };

    std::optional<Item> omit(const std::string& path, std::string_view why) {
        omissions_.push_back(fmt::format("{}, {}", quote(path), why));
        return std::nullopt;
    }

    std::optional<Item> examine(const std::string& path, const std::string& name) {
        if (!isValidName(name) || path.size() > kLongestPath) {
            return omit(path, "whose name FAT does not allow");
        }
        Item item{name, path, root_.locate(path).status()};
        item.isLink = S_ISLNK(item.status.st_mode);
        if (item.isLink) {
            const fs::path target = resolvedPath(folder_ + "/" + path);
            item.source = target.lexically_relative(resolvedPath(folder_));
            const std::optional<Descriptor> file = item.source.starts_with("../") || item.source == ".."
                                                       ? std::nullopt
                                                       : root_.find(item.source);
            if (!file || !S_ISREG((item.status = file->status()).st_mode)) {
                return omit(path, "a symbolic link that does not lead to a file in the folder");
            }
        }
        if (!isPlain(item.status.st_mode)) {
            return omit(path, "which is neither a file nor a folder");
        }
        const Descriptor readable{open(root_.locate(item.source).plainAlias().c_str(), O_RDONLY | O_CLOEXEC)};
        return item;
    }

    std::vector<Item> list(const std::string& prefix) {
        std::set<std::string> names, foldedNames;
        const Descriptor directory = root_.locate(prefix);
        for (const fs::directory_entry& each : fs::directory_iterator(directory.alias())) {
            names.insert(each.path().filename());
        }
        std::vector<Item> items;
        for (const std::string& name : names) {
            try {
                std::optional<Item> item = examine(prefix + name, name);
                if (item && foldedNames.insert(folded(name)).second) {
                    items.push_back(std::move(*item));
                } else if (item) {
                    omit(prefix + name, "whose name differs from another only in case");
                }
            } catch (const std::system_error& error) {
                omit(prefix + name, "which cannot be read: " + error.code().message());
            }
        }
        if ((itemCount_ += items.size()) > kMostItems) {
            throw InputError(fmt::format("it holds more than {} files", kMostItems));
        }
        return items;
    }

    // Returns the first of a chain of clusters in a row, or 0 for no bytes.
    u32 allocate(u64 bytes) {
        const u64 count = layout_.clustersFor(bytes);
        if (count > layout_.clusterLimit() - nextCluster_) {
            throw InputError(fmt::format("its files do not fit into a FAT{} volume of {} KiB", layout_.bits,
                                         layout_.diskBytes() >> 10));
        }
        const u32 first = nextCluster_;
        for (; nextCluster_ < first + count; ++nextCluster_) {
            layout_.setLink(fat_, nextCluster_,
                            nextCluster_ + 1 < first + count ? nextCluster_ + 1 : layout_.endMark());
        }
        return count != 0 ? first : 0;
    }

    u32 addFile(const Item& item) {
        constexpr u64 kPartBytes = 1 << 20;
        const u64 size = item.status.st_size;
        const u32 cluster = allocate(size);
        const Descriptor file{open(root_.locate(item.source).plainAlias().c_str(), O_RDONLY | O_CLOEXEC)};
        std::vector<u8> part;
        for (u64 offset = 0; offset < size; offset += part.size()) {
            part.resize(std::min(kPartBytes, size - offset));
            if (readAt(file, offset, part) != part.size()) {
                throw InputError(fmt::format("{} shrank while it was being read", quote(item.source)));
            }
            writeAt(volume_.file(), layout_.offsetOf(cluster) + offset, part);
        }
        return cluster;
    }

    // `prefix` is empty for the root, and otherwise ends in a slash. Returns the first cluster.
    u32 addDirectory(const std::string& prefix, u32 parent, u32 stamp) {
        const bool isRoot = prefix.empty(), isFixed = isRoot && layout_.rootEntries != 0;
        const std::vector<Item> items = list(prefix);
        std::vector<std::string> names;
        std::ranges::transform(items, std::back_inserter(names), &Item::name);
        NameWriter writer{names};
        std::vector<u8> entries;
        if (isRoot) {
            addFixedEntry(entries, kLabel, entry::kVolumeLabel, 0, stamp);
        } else {
            addFixedEntry(entries, ".          ", entry::kDirectory, nextCluster_, stamp);
            addFixedEntry(entries, "..         ", entry::kDirectory, parent, stamp);
        }
        std::vector<std::size_t> places;
        for (const std::string& name : names) {
            std::ranges::copy(writer.entriesFor(name), std::back_inserter(entries));
            places.push_back(entries.size() - entry::kBytes);
        }
        if (const u32 room = isFixed ? layout_.rootEntries : entry::kMostInADirectory;
            entries.size() / entry::kBytes > room) {
            throw InputError(fmt::format("the names in {} take {} entries, where FAT{} has room for {}",
                                         isRoot ? "it" : quote(prefix), entries.size() / entry::kBytes,
                                         layout_.bits, room));
        }
        const u32 cluster = isFixed ? 0 : allocate(entries.size());
        for (std::size_t index = 0; index < items.size(); ++index) {
            addItem(items[index], isRoot ? 0 : cluster, std::span{entries}.subspan(places[index]));
        }
        writeAt(volume_.file(), isFixed ? layout_.rootOffset() : layout_.offsetOf(cluster), entries);
        return cluster;
    }

    // A file lacks the archive attribute, which a driver sets when it writes to one.
    void addItem(const Item& item, u32 parent, std::span<u8> own) {
        const u32 stamp = stampOf(item.status.st_mtime);
        if (S_ISDIR(item.status.st_mode)) {
            return describe(own, entry::kDirectory, addDirectory(item.source + "/", parent, stamp), 0, stamp);
        }
        const bool isReadOnly = item.isLink || (item.status.st_mode & S_IWUSR) == 0;
        describe(own, isReadOnly ? entry::kReadOnly : 0, addFile(item), item.status.st_size, stamp);
    }

    Volume& volume_;
    const Layout& layout_;
    const std::string folder_;
    FolderRoot root_;
    std::vector<u8> fat_;
    u32 nextCluster_ = kFirstCluster;
    u64 itemCount_ = 0;
    std::vector<std::string> omissions_;
};

}  // namespace

void buildVolume(Volume& volume, const std::string& folder, const Notify& notify) {
    Builder builder{volume, folder};
    builder.build();
    if (const std::vector<std::string>& omissions = builder.omissions(); !omissions.empty()) {
        notify(fmt::format("the guest's view of the folder {} leaves out {}{}", quote(folder),
                           omissions.front(),
                           omissions.size() > 1 ? fmt::format(", and {} more", omissions.size() - 1) : ""));
    }
}

}  // namespace glassbox::emu::fat
