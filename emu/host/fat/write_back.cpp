#include "emu/host/fat/write_back.h"

#include <fmt/core.h>

#include <algorithm>

#include "emu/base/input_error.h"

namespace glassbox::emu::fat {

namespace {

constexpr unsigned kMostOpenDrafts = 64;

// Why one change is not made.
struct Conflict : std::runtime_error {
    using runtime_error::runtime_error;
};

// Empty for what is in the root.
std::string parentOf(const std::string& path) {
    const std::size_t slash = path.rfind('/');
    return path.substr(0, slash == std::string::npos ? 0 : slash);
}

}  // namespace

// A restored volume may be damaged. No file of the host is then known to agree with it.
WriteBack::WriteBack(const Volume& volume, const std::string& folder)
    : volume_(volume), folder_(folder), isWritten_(volume.layout().clusterLimit()) {
    try {
        for (const auto& [key, item] : surveyVolume(volume).items) {
            known_[key] = {item, hashOf(volume, item)};
        }
    } catch (const Damage&) {
        known_.clear();
    }
}

void WriteBack::noteWrite(u64 offset, u64 bytes) {
    const Layout& layout = volume_.layout();
    const u64 start = layout.offsetOf(kFirstCluster), size = layout.clusterBytes();
    for (u64 cluster = kFirstCluster + (std::max(offset, start) - start) / size;
         cluster < isWritten_.size() && layout.offsetOf(cluster) < offset + bytes; ++cluster) {
        isWritten_[cluster] = true;
    }
}

// Whether a file must give way to a directory on the path, or the other way round.
bool WriteBack::isObstructed(std::string key, const Survey& survey) const {
    for (; !key.empty(); key = parentOf(key)) {
        const auto known = known_.find(key);
        if (known != known_.end() && known->second.item.isDirectory != survey.items.at(key).isDirectory) {
            return true;
        }
    }
    return false;
}

std::optional<WriteBack::Change> WriteBack::compare(const std::string& key, const Item& item) {
    const auto found = known_.find(key);
    if (found == known_.end()) {
        return Change{Kind::Add, key, {item, hashOf(volume_, item)}};
    }
    Known& known = found->second;
    const bool isInPlace = item.size == known.item.size && item.clusters == known.item.clusters;
    const bool isUnwritten =
        isInPlace && std::ranges::none_of(item.clusters, [this](u32 cluster) { return isWritten_[cluster]; });
    const Hash hash = isUnwritten ? known.hash : hashOf(volume_, item);
    if (hash == known.hash) {
        known.item = item;
        return std::nullopt;
    }
    if (isInPlace && !item.isArchive && item.writeTime == known.item.writeTime) {
        throw Damage(fmt::format("the data of {} has been overwritten, with no change to its directory entry",
                                 quote(item.path)));
    }
    return Change{Kind::Replace, key, {item, hash}};
}

std::vector<WriteBack::Change> WriteBack::plan(Survey& survey) {
    std::vector<Change> changes;
    for (auto& [key, item] : survey.items) {
        // What the host has keeps the case of its name, which a guest without long names would lose.
        if (const auto known = known_.find(key); known != known_.end()) {
            item.path = known->second.item.path;
        } else if (const std::string parent = parentOf(key); !parent.empty()) {
            item.path.replace(0, parent.size(), survey.items.at(parent).path);
        }
        if (isObstructed(key, survey)) {
            changes.push_back({Kind::AddAfterRemoval, key, {item, hashOf(volume_, item)}});
        } else if (std::optional<Change> change = compare(key, item)) {
            changes.push_back(std::move(*change));
        }
    }
    leaving_.clear();
    for (const Change& change : changes) {
        if (change.kind == Kind::Replace) {
            leaving_[known_.at(change.key).hash] = change.wanted.item.path;
        }
    }
    for (auto each = known_.rbegin(); each != known_.rend(); ++each) {  // A directory goes after its files.
        const auto& [key, known] = *each;
        const auto now = survey.items.find(key);
        if (now == survey.items.end() || now->second.isDirectory != known.item.isDirectory) {
            changes.push_back({Kind::Remove, key, known});
            leaving_[known.hash] = known.item.path;
        }
    }
    std::ranges::stable_sort(changes, {}, &Change::kind);
    return changes;
}

void WriteBack::requireUntouched(const HostFolder::Found& found, const std::string& key) const {
    const auto known = known_.find(key);
    if (!found.hash) {
        throw Conflict("the host has something other than a file there");
    }
    if (known == known_.end() || known->second.item.isDirectory || known->second.hash != found.hash) {
        throw Conflict("the host's file has changed too");
    }
    if ((found.mode & S_IWUSR) == 0) {
        throw Conflict("the host's file is read-only");
    }
}

// A file keeps its permissions, also when it has moved.
void WriteBack::prepare(Change& change) {
    const Item& item = change.wanted.item;
    if (change.kind == Kind::Remove || item.isDirectory) {
        return;
    }
    const auto origin = leaving_.find(change.wanted.hash);
    const bool hasMoved = change.kind != Kind::Replace && origin != leaving_.end() && item.size != 0;
    const u32 mode = folder_.look(hasMoved ? origin->second : item.path).mode;
    change.draft = std::make_unique<HostFolder::Draft>(folder_, volume_, item,
                                                       S_ISREG(mode) ? std::optional{mode} : std::nullopt);
    // It needs a name if it is about to be the only copy of a file, or to spare a descriptor.
    if (change.kind != Kind::Add && (origin != leaving_.end() || ++openDrafts_ > kMostOpenDrafts)) {
        change.draft->setAside();
    }
}

void WriteBack::save(Change& change) {
    const std::string& path = change.wanted.item.path;
    const HostFolder::Found found = folder_.look(path);
    if (found.hash == change.wanted.hash) {
        return;
    }
    if (found.mode != 0) {
        requireUntouched(found, change.key);
        return change.draft->replace(path);
    }
    if (!change.draft) {
        prepare(change);
    }
    change.draft->add(path);
}

void WriteBack::remove(const Change& change) {
    const Item& item = change.wanted.item;
    if (const HostFolder::Found found = folder_.look(item.path); found.mode != 0) {
        if (!item.isDirectory) {
            requireUntouched(found, change.key);
        }
        folder_.remove(item.path, item.isDirectory);
    }
    known_.erase(change.key);
}

void WriteBack::make(Change& change) {
    if (change.kind == Kind::Remove) {
        return remove(change);
    }
    if (change.wanted.item.isDirectory) {
        folder_.addDirectory(change.wanted.item.path);
    } else {
        save(change);
    }
    known_[change.key] = std::move(change.wanted);
}

void WriteBack::attempt(Change& change, void (WriteBack::*step)(Change&)) {
    const auto fail = [&](const std::string& cause) {
        const bool isRemoval = change.kind == Kind::Remove;
        isAnythingUnsaved_ |= !isRemoval;
        problem_ = problem_.value_or(fmt::format("{} is not {}: {}", quote(change.wanted.item.path),
                                                 isRemoval ? "removed" : "saved", cause));
    };
    try {
        (this->*step)(change);
    } catch (const std::system_error& error) {
        fail(error.code().message());
    } catch (const Conflict& conflict) {
        fail(conflict.what());
    }
}

std::optional<std::string> WriteBack::run() {
    problem_.reset();
    isAnythingUnsaved_ = false;
    openDrafts_ = 0;
    std::vector<Change> changes;
    try {
        Survey survey = surveyVolume(volume_);
        changes = plan(survey);
        if (!survey.looseEnd.empty()) {
            problem_ = survey.looseEnd + ", so only new files are saved";
            std::erase_if(changes, [](const Change& change) { return change.kind != Kind::Add; });
        }
    } catch (const std::runtime_error& cause) {
        return cause.what();
    }
    // Files may have swapped names, so all new contents are on the host's disk before any old ones go.
    for (Change& change : changes) {
        if (change.kind != Kind::Add) {
            attempt(change, &WriteBack::prepare);
        }
    }
    const bool lacksDrafts = isAnythingUnsaved_;
    for (Change& change : changes) {
        if (change.kind == Kind::Add || !(change.kind == Kind::Replace ? lacksDrafts : isAnythingUnsaved_)) {
            attempt(change, &WriteBack::make);
        }
        change.draft.reset();
    }
    if (!problem_) {
        isWritten_.assign(isWritten_.size(), false);
    }
    return problem_;
}

}  // namespace glassbox::emu::fat
