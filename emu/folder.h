#pragma once

#include <sys/stat.h>
#include <sys/statfs.h>

#include <array>
#include <functional>
#include <system_error>

#include "emu/state_visitor.h"

namespace glassbox::emu {

[[noreturn]] inline void throwErrno(int number) { throw std::system_error(number, std::generic_category()); }

// A tree of files that is shared with the guest. A device calls it only within InputQueue::ask(). Paths are
// relative, and the empty one is the root's. Methods throw std::system_error.
class Folder {
public:
    // A file, by all that it takes to open it again in another process.
    struct Node {
        u32 key = 0;  // The guest's number for it.
        std::string path;
        bool isOpen = false;
        u32 flags = 0;
        u64 inode = 0;

        void visitState(StateVisitor& v) {
            v("key", key)("path", path)("isOpen", isOpen)("flags", flags)("inode", inode);
        }
    };
    struct Owner {
        u32 user = ~0U, group = ~0U;  // All ones leaves it as it is.
    };
    struct Changes {
        std::optional<u32> mode;
        Owner owner;
        std::optional<u64> size;
        std::array<timespec, 2> times{};
    };
    struct Listed {
        std::string_view name;
        u64 inode, next;
        u32 mode;  // Its type alone, or zero if that is not known.
    };
    using Status = struct stat;
    using Usage = struct statfs;

    virtual ~Folder() = default;

    virtual Status status(const Node& node) = 0;
    virtual Usage usage(const Node& node) = 0;
    virtual void change(const Node& node, const Changes& changes) = 0;

    // These take open()'s flags from the node. `onceFlags` are those that must not apply to a reopening.
    virtual Status open(const Node& node, u32 onceFlags) = 0;
    virtual Status create(const Node& node, u32 onceFlags, u32 mode, Owner owner) = 0;
    virtual void close(u32 key) = 0;
    virtual void closeAll() = 0;
    virtual std::size_t read(const Node& node, u64 offset, std::span<u8> into) = 0;
    virtual std::size_t write(const Node& node, u64 offset, std::span<const u8> bytes) = 0;
    virtual void sync(const Node& node) = 0;
    // From the entry at that offset, until `take` returns false.
    virtual void list(const Node& node, u64 offset, const std::function<bool(const Listed&)>& take) = 0;

    // A folder, a link to `target`, or a node, as the mode says.
    virtual Status make(const std::string& path, u32 mode, Owner owner, const std::string& target,
                        u64 device) = 0;
    virtual std::string readLink(const Node& node) = 0;
    virtual void link(const std::string& existing, const std::string& path) = 0;
    virtual void rename(const std::string& from, const std::string& to) = 0;
    virtual void remove(const std::string& path, bool isFolder) = 0;
};

}  // namespace glassbox::emu
