#pragma once

#include <map>

#include "emu/host/folder_root.h"
#include "emu/host/folder_spec.h"

namespace glassbox::emu {

// What a guest may do in a folder of the host. It opens only regular files and folders, and makes no device
// and no set-user-ID file.
class SharedFolder final : public Folder {
public:
    explicit SharedFolder(const FolderSpec& spec) : spec_(spec), root_(spec.path) {}

    Status status(const Node& node) override { return statusOf(locate(node)); }
    Usage usage(const Node& node) override;
    void change(const Node& node, const Changes& changes) override;
    Status open(const Node& node, u32 onceFlags) override;
    Status create(const Node& node, u32 onceFlags, u32 mode, Owner owner) override;
    void close(u32 key) override { opened_.erase(key); }
    void closeAll() override { opened_.clear(); }
    std::size_t read(const Node& node, u64 offset, std::span<u8> into) override;
    std::size_t write(const Node& node, u64 offset, std::span<const u8> bytes) override;
    void sync(const Node& node) override;
    void list(const Node& node, u64 offset, const std::function<bool(const Listed&)>& take) override;
    Status make(const std::string& path, u32 mode, Owner owner, const std::string& target,
                u64 device) override;
    std::string readLink(const Node& node) override;
    void link(const std::string& existing, const std::string& path) override;
    void rename(const std::string& from, const std::string& to) override;
    void remove(const std::string& path, bool isFolder) override;

private:
    struct Opened {
        Descriptor descriptor;
        u32 flags;
        u64 inode;
    };

    bool isMapped() const { return spec_.security == FolderSpec::Security::Mapped; }
    void requireWritable() const;
    FolderRoot::Entry entryToChange(const std::string& path);
    const Descriptor* findOpened(const Node& node) const;
    const Descriptor& keep(const Node& node, Descriptor descriptor);
    const Descriptor& opened(const Node& node);
    Descriptor locate(const Node& node);
    Descriptor openPlainFile(const std::string& path, u32 flags);
    Status statusOf(const Descriptor& file) const;
    u32 hostMode(u32 mode) const;
    void setOwner(const Descriptor& file, Owner owner) const;
    Status stamp(const Descriptor& file, u32 mode, Owner owner) const;

    const FolderSpec spec_;
    FolderRoot root_;
    // By key. It keeps a file that has been removed, and is otherwise a cache.
    std::map<u32, Opened> opened_;
};

}  // namespace glassbox::emu
