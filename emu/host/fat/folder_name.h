#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace glassbox::emu::fat {

// What a drive's path such as fat:floppy:rw:DIR asks for.
struct FolderName {
    std::string path;
    unsigned bits = 0;  // Of an entry of the FAT: 12, 16 or 32, or 0 if it is not given.
    bool isFloppy = false;
    bool isWritable = false;

    // Empty if the text does not begin with fat:
    static std::optional<FolderName> parse(std::string_view text);
    std::string text() const;
};

}  // namespace glassbox::emu::fat
