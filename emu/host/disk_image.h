#pragma once

#include <memory>

#include "emu/base/state_visitor.h"
#include "emu/io/disk.h"

namespace glassbox::emu {

// An image names its own backing file, and may have come from anywhere. Without the user's word that must be
// another image, or belong to the same folder.
struct BackingRules {
    std::vector<std::string> allowed;  // By the user.
    // If a snapshot in this folder has named the image, and not the user, all must belong to the folder.
    std::string snapshotFolder;
};

struct DiskSpec {
    enum class Format : u8 { Unstated, Raw, Qcow2 };
    // When writes must be on the host's disk: at each flush, at once, or never.
    enum class Cache : u8 { WriteBack, WriteThrough, Unsafe };

    std::string path;
    Format format = Format::Unstated;
    bool isReadOnly = false;
    bool isSnapshot = false;     // The guest may write, but that never reaches the file. Media sees to it.
    bool takesDiscards = false;  // What the guest discards becomes zeros. Its drive sees to it.
    // The guest cannot tell these.
    Cache cache = Cache::WriteBack;
    bool isLocked = true;
    BackingRules backingRules;
    // In a machine from a snapshot `path` only names the disk. Its image is here, or nowhere if this is
    // empty.
    std::string location;

    void visitState(StateVisitor& v) {
        v("path", path)("format", format)("isReadOnly", isReadOnly)("isSnapshot", isSnapshot);
        v("takesDiscards", takesDiscards);
    }
};

inline constexpr std::string_view kBackingRole = "backing file";

struct ImageChain {
    // The image and then its backing files, as far as the rules allow. One that only looks raw keeps the
    // format Unstated.
    std::vector<DiskSpec> links;
    std::string forbidden;  // The backing file that would be next, if any.
};

// These throw InputError. Boards go through Media instead.
ImageChain findChain(std::string_view role, const DiskSpec& spec);
std::unique_ptr<Disk> openChain(std::string_view role, std::span<const DiskSpec> links);
// The whole chain, or an error that says how to allow it.
std::vector<DiskSpec> requireChain(std::string_view role, const DiskSpec& spec);
std::unique_ptr<Disk> openDiskImage(std::string_view role, const DiskSpec& spec);

// The flag that lets images have this backing file.
std::string flagToAllowBacking(const std::string& path);

}  // namespace glassbox::emu
