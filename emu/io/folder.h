#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <array>
#include <functional>
#include <system_error>

#include "emu/base/state_visitor.h"

namespace glassbox::emu {

[[noreturn]] inline void throwErrno(int number) { throw std::system_error(number, std::generic_category()); }

// A tree of files that is shared with the guest. A device calls it only within InputQueue::ask(). Paths are
// relative, and the empty one is the root's. Methods throw std::system_error.
class Folder {
public:
    // Those of open() that hold for as long as a file is open. O_SYNC has the bit of O_DSYNC in it.
    static constexpr u32 kLastingFlags = O_ACCMODE | O_APPEND | O_SYNC;

    // By which an open file is known again in another process. Zero is what is not known.
    struct Fingerprint {
        u64 birth = 0;    // Tells it from a later file with the same inode.
        u64 edition = 0;  // Of its size and its time of modification, which a faithful copy shares.
    };
    // A file as the guest knows it.
    struct Node {
        u32 key = 0;  // The guest's number for it.
        std::string path;
        bool isOpen = false;
        bool isRemoved = false;  // By the guest, so that its path may be another file's.
        u32 flags = 0;
        u64 inode = 0;
        Fingerprint fingerprint;

        bool isForWriting() const { return (flags & O_ACCMODE) != O_RDONLY; }
    };
    // What a request is about. For fstat(), fchmod() and mmap(), Linux does not name the node that is open,
    // but the one by which it found the file.
    struct Subject {
        const Node& node;
        const Node* holder = nullptr;  // One that has the file open, for writing if there is any such.
    };
    struct Owner {
        u32 user = ~0U, group = ~0U;  // All ones leaves it as it is.
    };
    struct Changes {
        std::optional<u32> mode;
        Owner owner;
        std::optional<u64> size;
        std::array<timespec, 2> times{};
        bool marksChange = false;  // The time of the last change moves, even if nothing else does.
    };
    struct Listed {
        std::string_view name;
        u64 inode, next;
        u32 mode;  // Its type alone, or zero if that is not known.
    };
    using Status = struct stat;
    using Usage = struct statfs;
    struct Opened {
        Status status;
        Fingerprint fingerprint;
    };
    struct Written {
        std::size_t count;
        u64 edition;
    };

    virtual ~Folder() = default;

    virtual Status status(const Subject& subject) = 0;
    virtual Usage usage(const Subject& subject) = 0;
    // Returns the file's edition.
    virtual u64 change(const Subject& subject, const Changes& changes) = 0;

    // These take open()'s flags from the node. `onceFlags` are those that must not apply to a reopening.
    virtual Opened open(const Subject& subject, u32 onceFlags) = 0;
    virtual Opened create(const Node& node, u32 onceFlags, u32 mode, Owner owner) = 0;
    virtual void close(u32 key) = 0;
    // Closes all other files, and opens these again as far as they can be found.
    virtual void holdOnly(const std::vector<const Node*>& nodes) = 0;
    virtual std::size_t read(const Node& node, u64 offset, std::span<u8> into) = 0;
    virtual Written write(const Node& node, u64 offset, std::span<const u8> bytes) = 0;
    virtual void sync(const Node& node) = 0;
    // From the entry at that offset, until `take` returns false.
    virtual void list(const Node& node, u64 offset, const std::function<bool(const Listed&)>& take) = 0;

    // A folder, a link to `target`, or a node, as the mode says.
    virtual Status make(const std::string& path, u32 mode, Owner owner, const std::string& target,
                        u64 device) = 0;
    virtual std::string readLink(const Subject& subject) = 0;
    virtual void link(const Subject& existing, const std::string& path) = 0;
    virtual void rename(const std::string& from, const std::string& to) = 0;
    virtual void remove(const std::string& path, bool isFolder) = 0;
};

}  // namespace glassbox::emu
