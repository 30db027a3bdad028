#pragma once

#include <memory>

#include "emu/host/fat/host_folder.h"

namespace glassbox::emu::fat {

// Carries what the guest has done to a volume over to the host's folder.
//
// It knows what each file held when the two last agreed. A file of the host is replaced or removed only if it
// still holds that, and only if the whole volume is sound. Nothing is removed until all else has been saved,
// so a file that the guest has moved is always somewhere.
class WriteBack {
public:
    // The folder is taken to agree with the volume as it is now. Throws std::system_error.
    WriteBack(const Volume& volume, const std::string& folder);

    void noteWrite(u64 offset, u64 bytes);
    // Returns why some of it could not be done, or nothing if all has been.
    std::optional<std::string> run();

private:
    struct Known {
        Item item;
        Hash hash;
    };
    // In the order in which they are made.
    enum class Kind : u8 { Add, Replace, Remove, AddAfterRemoval };
    struct Change {
        Kind kind;
        std::string key;
        Known wanted;
        std::unique_ptr<HostFolder::Draft> draft;
    };

    std::vector<Change> plan(Survey& survey);
    std::optional<Change> compare(const std::string& key, const Item& item);
    bool isObstructed(std::string key, const Survey& survey) const;
    void attempt(Change& change, void (WriteBack::*step)(Change&));
    void prepare(Change& change);
    void make(Change& change);
    void save(Change& change);
    void remove(const Change& change);
    void requireUntouched(const HostFolder::Found& found, const std::string& key) const;

    const Volume& volume_;
    HostFolder folder_;
    std::map<std::string, Known> known_;   // By the keys of a survey.
    std::vector<bool> isWritten_;          // For each cluster, since the two last agreed.
    std::map<Hash, std::string> leaving_;  // The paths of the files that this run removes or replaces.
    std::optional<std::string> problem_;   // The first of this run.
    bool isAnythingUnsaved_ = false;
    unsigned openDrafts_ = 0;
};

}  // namespace glassbox::emu::fat
