#pragma once

#include <map>

#include "emu/io/folder.h"

namespace glassbox::devices::plan9 {

struct Fid {
    emu::Folder::Node node;
    u32 user = ~0U;
};

// The guest's fids, by number and by path: one that caches files keeps a fid or two for each. Methods throw
// std::system_error.
class Fids {
public:
    using Node = emu::Folder::Node;

    // Boards before revision 3 have lower limits, and their state says less of each fid.
    explicit Fids(u32 boardRevision) : isOfOldBoard_(boardRevision < 3) {}

    const Fid& at(u32 key) const;
    void add(const Fid& fid);
    // Takes the place of the fid that has its key.
    void replace(const Fid& fid);
    void erase(u32 key);
    void clear();
    std::vector<const Node*> openNodes() const;
    emu::Folder::Subject subjectOf(const Node& node) const;
    std::string childOf(const Node& folder, const std::string& name) const;

    // These keep up with the files, once the host has acted.
    void noteOpening(const Node& opened);
    void noteEdition(const Node& node, u64 edition);
    // Whatever was at the path or beneath it has gone.
    void noteRemoval(const std::string& path);
    void noteMove(const std::string& from, const std::string& to);

    // These throw if the fids could not take so many more bytes of paths, or follow that move.
    void requireRoom(u64 bytes) const;
    void requireRoomToMove(const std::string& from, const std::string& to) const;

    void visitState(emu::StateVisitor& v);

private:
    // A path is a view of that in its fid.
    using Index = std::map<std::pair<std::string_view, u32>, Node*>;

    std::size_t mostPathBytes() const;
    void insert(const Fid& fid);
    std::vector<Node*> nodesAt(std::string_view path) const;
    std::vector<Node*> nodesAtOrBeneath(const std::string& path) const;
    // All nodes that stand for the same file by the same path, this one too.
    std::vector<Node*> fellowsOf(const Node& node) const;
    void visitOldList(emu::StateVisitor& v);
    void visitPacked(emu::StateVisitor& v);

    const bool isOfOldBoard_;
    std::map<u32, Fid> fids_;
    Index byPath_;
    u64 bytesOfPaths_ = 0;
};

}  // namespace glassbox::devices::plan9
