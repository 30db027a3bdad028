#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "ir/integers.h"

// Names in a FAT directory. Those of the host are UTF-8.
namespace glassbox::emu::fat {

// A file that is being written back has such a name for a moment. No guest sees one, or can make one.
inline constexpr std::string_view kDraftPrefix = ".glassbox-draft-";

// Whether both FAT and the host take it for the name of one file.
bool isValidName(const std::string& name);
// Names that FAT does not tell apart come out the same.
std::string folded(std::string name);

// Makes the entries for the names of one directory.
class NameWriter {
public:
    // It takes all the names first, so that no alias takes the place of one.
    explicit NameWriter(std::span<const std::string> names);

    // The entries of a long name, if it needs one, and then an entry that holds only the short name.
    std::vector<u8> entriesFor(const std::string& name);

private:
    std::string aliasFor(const std::string& name);

    std::set<std::string> taken_;
    std::map<std::string, unsigned> lastTails_;  // By the start of a name.
};

// Puts names together from the entries of a directory, in their order.
class NameReader {
public:
    void addLongPart(std::span<const u8> entry);
    void forget() { units_.clear(); }
    // For the short entry that comes next. A long name that does not belong to it is ignored, as drivers do.
    // Empty if the name is not valid.
    std::optional<std::string> take(std::span<const u8> entry);

private:
    std::u16string units_;
    unsigned partsLeft_ = 0;
    u8 checksum_ = 0;
};

}  // namespace glassbox::emu::fat
