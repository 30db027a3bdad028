#include "emu/host/fat/survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "emu/base/input_error.h"
#include "emu/host/fat/names.h"

namespace glassbox::emu::fat {

namespace {

constexpr u8 kEndOfDirectory = 0x00, kFree = 0xe5, kReservedAttributes = 0xc0;

std::string nameOf(const Item& item) { return item.path.empty() ? "the root" : quote(item.path); }

bool isDotEntry(std::span<const u8> own, std::string_view dots) {
    const auto name = own.first(entry::kNameBytes);
    return std::ranges::equal(name.first(dots.size()), dots) &&
           std::ranges::all_of(name.subspan(dots.size()), [](u8 byte) { return byte == ' '; });
}

// A cluster may be in one chain only, so the work is bounded by the size of the volume.
class Surveyor {
public:
    explicit Surveyor(const Volume& volume)
        : volume_(volume),
          layout_(volume.layout()),
          fat_(volume.bytesAt(layout_.fatOffset(0), layout_.fatBytes())),
          isUsed_(layout_.clusterLimit()) {}

    Survey run() {
        if (!layout_.isDescribedBy(volume_.bytesAt(0, layout_.fatOffset(0))) ||
            layout_.linkAt(fat_, 0) != layout_.mediaMark()) {
            throw Damage("the volume has been formatted or overwritten");
        }
        Item root{.isDirectory = true};
        if (layout_.rootEntries == 0) {
            followChain(root, kFirstCluster);
        }
        for (unread_.push_back(&root); !unread_.empty(); unread_.pop_front()) {
            readDirectory(*unread_.front());
        }
        for (u32 cluster = kFirstCluster; cluster < isUsed_.size(); ++cluster) {
            if (const u32 link = layout_.linkAt(fat_, cluster);
                !isUsed_[cluster] && link != 0 && link != layout_.badMark()) {
                survey_.looseEnd = "the volume has clusters that belong to no file";
            }
        }
        return std::move(survey_);
    }

private:
    void followChain(Item& item, u32 cluster) {
        do {
            if (cluster < kFirstCluster || cluster >= isUsed_.size()) {
                throw Damage(fmt::format("the chain of clusters of {} is broken", nameOf(item)));
            }
            if (isUsed_[cluster]) {
                throw Damage(fmt::format("{} has a cluster that is in use already", nameOf(item)));
            }
            isUsed_[cluster] = true;
            item.clusters.push_back(cluster);
            cluster = layout_.linkAt(fat_, cluster);
        } while (cluster <= layout_.badMark());
    }

    std::vector<u8> contentsOf(const Item& directory) const {
        if (directory.clusters.empty()) {
            return volume_.bytesAt(layout_.rootOffset(), u64{layout_.rootEntries} * entry::kBytes);
        }
        const u64 size = directory.clusters.size() * layout_.clusterBytes();
        if (size / entry::kBytes > entry::kMostInADirectory) {
            throw Damage(fmt::format("the directory {} is too long", nameOf(directory)));
        }
        std::vector<u8> bytes;
        volume_.forEachPart(directory.clusters, size, [&](std::span<const u8> part) {
            bytes.insert(bytes.end(), part.begin(), part.end());
        });
        if (!directory.path.empty() && !isDotEntry(bytes, ".")) {
            throw Damage(fmt::format("the directory {} has been overwritten", nameOf(directory)));
        }
        return bytes;
    }

    void readDirectory(const Item& directory) {
        const std::vector<u8> bytes = contentsOf(directory);
        NameReader names;
        for (u64 at = 0; at < bytes.size() && bytes[at] != kEndOfDirectory; at += entry::kBytes) {
            const std::span own = std::span{bytes}.subspan(at, entry::kBytes);
            const u8 attributes = own[entry::kAttributes];
            if (own[0] != kFree && attributes == entry::kLongName) {
                names.addLongPart(own);
            } else if (own[0] != kFree && (attributes & kReservedAttributes) != 0) {
                throw Damage(fmt::format("{} holds an entry that is not valid", nameOf(directory)));
            } else if (own[0] == kFree || (attributes & entry::kVolumeLabel) != 0 || isDotEntry(own, ".") ||
                       isDotEntry(own, "..")) {
                names.forget();
            } else if (const std::optional<std::string> name = names.take(own)) {
                addItem(directory.path.empty() ? *name : directory.path + "/" + *name, own);
            } else {
                throw Damage(fmt::format("{} holds a name that is not valid", nameOf(directory)));
            }
        }
    }

    void addItem(const std::string& path, std::span<const u8> own) {
        if (path.size() > kLongestPath || survey_.items.size() == kMostItems) {
            throw Damage("the volume has too many files, or too deep a path");
        }
        const auto [place, isNew] = survey_.items.try_emplace(folded(path));
        if (!isNew) {
            throw Damage(fmt::format("there are two entries for {}", quote(path)));
        }
        const u8 attributes = own[entry::kAttributes];
        const bool isDirectory = (attributes & entry::kDirectory) != 0;
        Item& item = place->second = {.path = path,
                                      .isDirectory = isDirectory,
                                      .size = isDirectory ? 0 : load(own, entry::kSize, 4),
                                      .writeTime = load(own, entry::kWritten, 4),
                                      .isArchive = (attributes & entry::kArchive) != 0};
        const u32 high = layout_.bits == 32 ? load(own, entry::kClusterHigh, 2) : 0;
        if (const u32 first = high << 16 | load(own, entry::kClusterLow, 2); first != 0 || isDirectory) {
            followChain(item, first);
        }
        if (isDirectory) {
            unread_.push_back(&item);
        } else if (item.clusters.size() < layout_.clustersFor(item.size)) {
            throw Damage(fmt::format("{} has too few clusters for its size", nameOf(item)));
        } else if (item.clusters.size() > std::max<u64>(layout_.clustersFor(item.size), 1)) {
            survey_.looseEnd = fmt::format("{} has more clusters than its size needs", nameOf(item));
        }
    }

    const Volume& volume_;
    const Layout& layout_;
    const std::vector<u8> fat_;
    std::vector<bool> isUsed_;
    std::deque<const Item*> unread_;
    Survey survey_;
};

}  // namespace

Survey surveyVolume(const Volume& volume) { return Surveyor{volume}.run(); }

}  // namespace glassbox::emu::fat
