#pragma once

#include "emu/host/file.h"

namespace glassbox::emu {

// A new file that takes the place of the one at its path only once it is published. Until then it has no
// name, so a kill leaves the old file whole, and nothing else behind.
class DraftFile {
public:
    // Throws InputError, at once, if the file could not be published there.
    DraftFile(std::string_view role, const std::string& path);

    const File& file() const { return file_; }
    // Writing may go on afterwards.
    void publish() const;

private:
    std::string path_;
    File file_;
};

}  // namespace glassbox::emu
