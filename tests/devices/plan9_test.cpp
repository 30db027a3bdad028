// Messages are those of 9P2000.L. Linux itself uses the rest of them, in scripts/boots.toml.

#include <fcntl.h>

#include "devices/plan9/server.h"
#include "emu/host/shared_folder.h"
#include "tests/devices/pc_bench.h"
#include "tests/scratch_folder.h"

namespace glassbox::test {
namespace {

using devices::plan9::addText;
using devices::plan9::Server;
using Security = emu::FolderSpec::Security;

constexpr u8 kError = 7, kOpen = 12, kCreate = 14, kSymlink = 16, kMknod = 18, kReadlink = 22, kGetattr = 24,
             kSetattr = 26, kMkdir = 72, kRenameAt = 74, kUnlinkAt = 76, kAttach = 104, kWalk = 110,
             kRead = 116, kWrite = 118;

// Fid 0 is the root of `share`.
struct ShareBench : ScratchFolder {
    ShareBench() {
        REQUIRE(
            shell("mkdir -p share/sub && echo private > secret && echo hello > share/sub/file && cd share && "
                  "ln -s .. up && ln -s ../secret link && mkfifo pipe") == 0);
    }
    void makeServer(Security security = Security::None, bool isReadOnly = false) {
        server.emplace(inputs, std::make_unique<emu::SharedFolder>(
                                   emu::FolderSpec{root / "share", security, isReadOnly}));
    }
    void attach(Security security = Security::None, bool isReadOnly = false) {
        makeServer(security, isReadOnly);
        REQUIRE(send(kAttach, fid(0).le(4, ~0U).le(4, 0).le(4, 1234)) == 0);
    }

    static Bytes fid(u32 number) { return Bytes{}.le(4, number); }
    static Bytes named(u32 number, std::string_view name) { return addText(Bytes{}.le(4, number), name); }
    // Returns the error's number, or 0.
    int send(u8 type, const Bytes& body) {
        const Bytes reply =
            server->answer(Bytes{}.le(4, 7 + body.size()).le(1, type).le(2, 1).add(body), 8192);
        answer.assign(reply.begin() + 7, reply.end());
        return reply[4] == kError ? answer[0] : 0;
    }
    int walk(u32 number, std::initializer_list<std::string_view> names) {
        Bytes body = fid(0).le(4, number).le(2, names.size());
        for (const std::string_view name : names) {
            addText(body, name);
        }
        return send(kWalk, body);
    }
    int open(u32 number, u32 flags) { return send(kOpen, fid(number).le(4, flags)); }
    int create(u32 number, std::string_view name, u32 mode) {
        return send(kCreate, named(number, name).le(4, O_RDWR | O_TRUNC).le(4, mode).le(4, 0));
    }
    int truncateAndChmod(u32 number) { return send(kSetattr, fid(number).le(4, 9).le(4, 0777).zeros(48)); }
    std::string read(u32 number) {
        REQUIRE(send(kRead, fid(number).le(8, 0).le(4, ~0U)) == 0);
        return {answer.begin() + 4, answer.end()};
    }

    emu::InputQueue inputs;
    std::optional<Server> server;
    Bytes answer;
};

TEST_CASE_METHOD(ShareBench, "9p stays within its folder") {
    attach();
    CHECK(walk(1, {"..", "..", "sub", "file"}) == 0);
    CHECK((open(1, O_RDONLY) == 0 && read(1) == "hello\n"));
    for (const std::string_view first : {"..", "up"}) {
        CHECK((walk(2, {first, "secret"}) == 0 && answer[0] == 1));
        CHECK(open(2, O_RDONLY) == EBADF);
    }
    CHECK(walk(2, {"../secret"}) == EINVAL);
    CHECK(walk(2, {std::string_view{"..\0", 3}}) == EINVAL);

    REQUIRE((walk(2, {"link"}) == 0 && walk(3, {"up"}) == 0 && walk(4, {"pipe"}) == 0 && walk(5, {}) == 0));
    CHECK((open(2, O_RDONLY) == ELOOP && truncateAndChmod(2) == ELOOP && create(5, "link", 0644) == ELOOP));
    CHECK((send(kReadlink, fid(2)) == 0 && answer == Bytes{}.le(2, 9).text("../secret")));
    CHECK(create(3, "new", 0644) == ENOTDIR);
    CHECK(send(kUnlinkAt, named(3, "secret").le(4, 0)) == ENOTDIR);
    CHECK(send(kRenameAt, named(0, "sub").add(named(0, "../sub"))) == EINVAL);
    CHECK(open(4, O_RDONLY) == ENXIO);
    CHECK(send(kMknod, named(0, "disk").le(4, S_IFBLK | 0666).le(4, 8).le(8, 0)) == EPERM);
    CHECK((create(5, "program", 06755) == 0 && shell("test -x share/program -a ! -u share/program") == 0));

    // A folder that has been walked into is replaced by a link.
    REQUIRE((walk(6, {"sub"}) == 0 && shell("mv share/sub share/old && ln -s .. share/sub") == 0));
    CHECK(create(6, "secret", 0644) == ENOTDIR);
    CHECK(contents("secret") == "private\n");
}

TEST_CASE_METHOD(ShareBench, "a read-only 9p folder takes no change") {
    attach(Security::None, true);
    REQUIRE(walk(1, {"sub", "file"}) == 0);
    CHECK(
        (open(1, O_WRONLY) == EROFS && open(1, O_RDONLY | O_TRUNC) == EROFS && truncateAndChmod(1) == EROFS));
    CHECK((create(0, "new", 0644) == EROFS && send(kMkdir, named(0, "new").le(8, 0755)) == EROFS));
    CHECK(send(kUnlinkAt, named(0, "link").le(4, 0)) == EROFS);
    CHECK(send(kRenameAt, named(0, "link").add(named(0, "new"))) == EROFS);
    CHECK((open(1, O_RDONLY) == 0 && send(kWrite, fid(1).le(8, 0).le(4, 1).le(1, 'x')) == EBADF));
    CHECK(read(1) == "hello\n");
}

TEST_CASE_METHOD(ShareBench, "a mapped 9p folder keeps owners and links out of the host's sight") {
    attach(Security::Mapped);
    Bytes request = named(0, "new");
    const int error = send(kSymlink, addText(request, "/target").le(4, 56));
    if (error == EOPNOTSUPP) {
        WARN("this file system has no extended attributes");
        return;
    }
    CHECK((error == 0 && contents("share/new") == "/target"));
    REQUIRE((walk(1, {"new"}) == 0 && send(kGetattr, fid(1).le(8, ~0U)) == 0));
    CHECK(Bytes(answer.begin() + 21, answer.begin() + 33) ==
          Bytes{}.le(4, S_IFLNK | 0777).le(4, 1234).le(4, 56));
    CHECK((send(kReadlink, fid(1)) == 0 && answer == Bytes{}.le(2, 7).text("/target")));
}

// Saves the fields in order, and then loads them.
struct Tape final : emu::StateVisitor {
    void bytes(std::string_view, std::span<u8> field) override {
        if (!isPlaying) {
            contents.add(field);
            return;
        }
        std::copy_n(contents.begin() + position, field.size(), field.begin());
        position += field.size();
    }
    void enter(std::string_view) override {}
    void leave() override {}
    bool isLoading() const override { return isPlaying; }

    Bytes contents;
    u64 position = 0;
    bool isPlaying = false;
};

TEST_CASE_METHOD(ShareBench, "an open fid outlasts a rename, a snapshot and the removal of its file") {
    attach();
    REQUIRE((walk(1, {"sub", "file"}) == 0 && open(1, O_RDONLY) == 0));
    REQUIRE(send(kRenameAt, named(0, "sub").add(named(0, "moved"))) == 0);
    Tape tape;
    server->visitState(tape);
    makeServer();
    tape.isPlaying = true;
    server->visitState(tape);
    CHECK(read(1) == "hello\n");
    REQUIRE(shell("rm share/moved/file") == 0);
    CHECK(read(1) == "hello\n");
}

TEST_CASE_METHOD(ShareBench, "9p answers cut requests, and survives any reply of the host") {
    attach();
    CHECK((send(kWalk, fid(0)) == EPROTO && send(kWrite, fid(0).le(8, 0).le(4, 99)) == EPROTO));
    CHECK((send(250, {}) == EOPNOTSUPP && server->answer({}, 64)[4] == kError));
    Bytes reply = GENERATE(Bytes{}, Bytes{0});
    inputs.setGoBetween([&](const auto&) { return reply; });
    CHECK(walk(1, {"sub"}) == (reply.empty() ? EIO : EPROTO));
}

}  // namespace
}  // namespace glassbox::test
