#include "emu/host/fat/folder_name.h"

namespace glassbox::emu::fat {

std::optional<FolderName> FolderName::parse(std::string_view text) {
    const auto takes = [&text](std::string_view word) {
        const bool isThere = text.starts_with(word);
        text.remove_prefix(isThere ? word.size() : 0);
        return isThere;
    };
    if (!takes("fat:")) {
        return std::nullopt;
    }
    for (FolderName name;;) {
        if (takes("floppy:")) {
            name.isFloppy = true;
        } else if (takes("rw:")) {
            name.isWritable = true;
        } else if (const std::string_view start = text; takes("12:") || takes("16:") || takes("32:")) {
            name.bits = std::stoi(std::string(start.substr(0, 2)));
        } else if (!takes("ro:")) {
            name.path = text;
            return name;
        }
    }
}

std::string FolderName::text() const {
    const bool looksLikeAnOption = path.find(':') < path.find('/');
    return std::string("fat:") + (isFloppy ? "floppy:" : "") + (bits != 0 ? std::to_string(bits) + ":" : "") +
           (isWritable ? "rw:" : "") + (looksLikeAnOption ? "./" : "") + path;
}

}  // namespace glassbox::emu::fat
