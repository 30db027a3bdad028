#pragma once

#include "emu/host/open_files.h"
#include "emu/io/folder_spec.h"

namespace glassbox::emu {

// What a guest may do in a folder of the host. It opens only regular files and folders, and makes no device
// and no set-user-ID file.
class SharedFolder final : public Folder {
public:
    explicit SharedFolder(const FolderSpec& spec)
        : spec_(spec), root_(spec.path), files_(root_, spec.isReadOnly) {}

    Status status(const Subject& subject) override { return statusOf(locate(subject, Purpose::Inspect)); }
    Usage usage(const Subject& subject) override;
    u64 change(const Subject& subject, const Changes& changes) override;
    Opened open(const Subject& subject, u32 onceFlags) override;
    Opened create(const Node& node, u32 onceFlags, u32 mode, Owner owner) override;
    void close(u32 key) override { files_.close(key); }
    void holdOnly(const std::vector<const Node*>& nodes) override { files_.holdOnly(nodes); }
    std::size_t read(const Node& node, u64 offset, std::span<u8> into) override;
    Written write(const Node& node, u64 offset, std::span<const u8> bytes) override;
    void sync(const Node& node) override;
    void list(const Node& node, u64 offset, const std::function<bool(const Listed&)>& take) override;
    Status make(const std::string& path, u32 mode, Owner owner, const std::string& target,
                u64 device) override;
    std::string readLink(const Subject& subject) override;
    void link(const Subject& existing, const std::string& path) override;
    void rename(const std::string& from, const std::string& to) override;
    void remove(const std::string& path, bool isFolder) override;

private:
    enum class Purpose : u8 { Inspect, Read, Write, Change };

    bool isMapped() const { return spec_.security == FolderSpec::Security::Mapped; }
    void requireWritable() const;
    FolderRoot::Entry entryToChange(const std::string& path);
    Descriptor locate(const Subject& subject, Purpose purpose);
    Opened keep(const Node& node, Descriptor file);
    Status statusOf(const Descriptor& file) const;
    u32 hostMode(u32 mode) const;
    void setOwner(const Descriptor& file, Owner owner) const;
    void stamp(const FolderRoot::Entry& entry, const Descriptor& file, u32 mode, Owner owner) const;

    const FolderSpec spec_;
    FolderRoot root_;
    OpenFiles files_;
};

}  // namespace glassbox::emu
