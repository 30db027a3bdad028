#pragma once

#include <memory>

#include "devices/plan9/fids.h"
#include "devices/plan9/message.h"
#include "emu/io/input_queue.h"

namespace glassbox::devices::plan9 {

// Serves a folder to the guest. Its state is the fids, and all that it learns of the host comes
// through InputQueue::ask().
class Server {
public:
    static constexpr u32 kMostMessageBytes = 512 << 10;

    Server(emu::InputQueue& inputs, std::unique_ptr<emu::Folder> folder, u32 boardRevision)
        : inputs_(inputs), folder_(std::move(folder)), fids_(boardRevision) {}

    // `room` is how long the reply may be, for those whose length the server chooses.
    Bytes answer(std::span<const u8> request, u64 room);
    void reset();
    void visitState(emu::StateVisitor& v);

private:
    using Node = emu::Folder::Node;
    using Owner = emu::Folder::Owner;
    // Each returns the body of its reply, or throws std::system_error.
    using Handler = Bytes (Server::*)(Reader&);

    static Handler handlerOf(u8 type);
    // Has the host do the work, which must not change the server.
    Bytes ask(const std::function<Bytes()>& work);
    Bytes order(const std::function<void()>& work);
    const Fid& takeFid(Reader& request) const;
    emu::Folder::Subject takeSubject(Reader& request) const;
    // A folder's fid and then a name.
    std::string takePath(Reader& request) const;
    u32 takeCount(Reader& request) const;
    Bytes finishOpening(Node node, const std::function<emu::Folder::Opened()>& work);
    Bytes make(const std::string& path, u32 mode, Owner owner, const std::string& target, u64 device);
    // Within ask(), for a request that takes a file's name from its fid.
    emu::Folder::Status statusInPlace(const Node& node);
    Bytes move(const std::string& from, const std::string& to, const Node* named);
    Node release(Reader& request);

    // In server.cpp
    Bytes version(Reader& request);
    Bytes attach(Reader& request);
    Bytes walk(Reader& request);
    Bytes clunk(Reader& request);
    Bytes flush(Reader& request);
    // In files.cpp
    Bytes statfs(Reader& request);
    Bytes getattr(Reader& request);
    Bytes setattr(Reader& request);
    Bytes lopen(Reader& request);
    Bytes lcreate(Reader& request);
    Bytes read(Reader& request);
    Bytes write(Reader& request);
    Bytes fsync(Reader& request);
    Bytes readdir(Reader& request);
    Bytes lock(Reader& request);
    Bytes getlock(Reader& request);
    Bytes mkdir(Reader& request);
    Bytes mknod(Reader& request);
    Bytes symlink(Reader& request);
    Bytes readlink(Reader& request);
    Bytes link(Reader& request);
    Bytes rename(Reader& request);
    Bytes renameat(Reader& request);
    Bytes remove(Reader& request);
    Bytes unlinkat(Reader& request);

    static Bytes qidOf(u32 mode, u64 inode, u32 version = 0);
    static Bytes qidOf(const emu::Folder::Status& status);
    static u64 inodeIn(std::span<const u8> qid);

    emu::InputQueue& inputs_;
    const std::unique_ptr<emu::Folder> folder_;
    Fids fids_;
    // Whether the host has just the files open that the fids have. It is no part of the state.
    bool isHostInStep_ = false;
    u32 messageBytes_ = kMostMessageBytes;
    u64 room_ = 0;  // For the reply that is being made.
};

}  // namespace glassbox::devices::plan9
