#pragma once

#include <sys/types.h>

#include "emu/host/fat/survey.h"

namespace glassbox::emu::fat {

// Of a file's contents.
using Hash = std::pair<u64, u64>;
Hash hashOf(const Volume& volume, const Item& file);

// The changes that can be made to the host's folder. Each is atomic and lasts, and none follows a symbolic
// link. Methods throw std::system_error.
class HostFolder {
public:
    // What the host has at a path.
    struct Found {
        u32 mode = 0;              // With 0, there is nothing.
        std::optional<Hash> hash;  // Of a regular file.
    };
    // The new contents of a file, which have no place yet. They are removed unless they get one.
    class Draft {
    public:
        // Without a mode, it gets that of any new file.
        Draft(HostFolder& folder, const Volume& volume, const Item& file, std::optional<u32> mode);
        Draft(const Draft&) = delete;
        Draft& operator=(const Draft&) = delete;
        ~Draft();

        // Gives it a hidden name, so that it outlasts a kill and needs no descriptor.
        void setAside();
        // It fails if there is anything at the path.
        void add(const std::string& path);
        void replace(const std::string& path);

    private:
        void discard();

        HostFolder& folder_;
        std::optional<Descriptor> file_;
        std::string name_;  // In the folder's root, or empty.
    };

    explicit HostFolder(const std::string& path) : root_(path), top_(root_.locate("")) {}

    Found look(const std::string& path);
    // One that is there already will do.
    void addDirectory(const std::string& path);
    // A directory must be empty.
    void remove(const std::string& path, bool isDirectory);

private:
    std::string newDraftName();

    FolderRoot root_;
    Descriptor top_;
};

}  // namespace glassbox::emu::fat
