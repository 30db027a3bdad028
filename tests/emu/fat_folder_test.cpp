// mtools plays the guest, and fsck.fat judges the volumes.

#include <fmt/core.h>

#include "emu/debug/text.h"
#include "emu/host/disk_parts.h"
#include "emu/host/fat/folder_disk.h"
#include "tests/emu/images.h"

namespace glassbox::test {

namespace {

using Catch::Contains;
using emu::fat::FolderDisk, emu::fat::FolderName, emu::fat::Layout;

// The folder is `f`, and `before` is a copy of it as it was at first.
struct FatBench : ImageFolder {
    explicit FatBench(const std::string& options = "floppy:12:", const std::string& setUp = "true",
                      FolderDisk::Pause pause = std::chrono::hours{1})
        : name(FolderName::parse("fat:rw:" + options + (root / "f").string()).value_or(FolderName{})) {
        run("mkdir -p f/sub/deep outside && cd f && echo one > 'A long näme.text' && echo two > b.txt && "
            "seq 9000 > BIG && touch sub/empty && echo exit > sub/deep/go.sh && chmod 750 sub/deep/go.sh "
            "&& " +
            setUp + " && cp -a . ../before && cd ..");
        const char* usual = std::getenv("TMPDIR");
        usualTemporaries = usual != nullptr ? usual : "/tmp";
        setenv("TMPDIR", root.c_str(), 1);
        disk = FolderDisk::open(
            name, [this](std::string_view text) { notices += text; }, nullptr, pause);
    }
    ~FatBench() {
        disk.reset();
        setenv("TMPDIR", usualTemporaries.c_str(), 1);
    }

    // Runs commands on the volume as drive x:, and writes what they have changed to the disk.
    void guest(const std::string& commands) {
        save("image", {});
        std::filesystem::resize_file(root / "image", disk->size());
        std::unique_ptr<emu::Disk> image = open("image", false, Format::Raw);
        copy(*disk, *image);
        run(fmt::format(
            "echo 'drive x: file=\"image\" offset={}' > rc && export MTOOLSRC=rc LC_ALL=C.UTF-8 && {}",
            layout.firstSector * 512, commands));
        copy(*image, *disk);
    }
    static void copy(emu::Disk& from, emu::Disk& to) {
        emu::forEachDifference(
            from, &to, [&](u64 offset, std::span<const u8> bytes) { REQUIRE(to.write(offset, bytes)); });
    }
    void poke(u64 offset, std::string_view text) const { REQUIRE(disk->write(offset, emu::asBytes(text))); }
    // Where that text first is, from the root directory on.
    u64 find(std::string_view text) const {
        std::vector<u8> bytes(128 << 10);
        disk->read(layout.rootOffset(), bytes);
        const std::size_t found = std::string{bytes.begin(), bytes.end()}.find(text);
        REQUIRE(found != std::string::npos);
        return layout.rootOffset() + found;
    }
    std::string finish() {
        disk.reset();
        return notices;
    }
    bool isUntouched() const { return shell("diff -r --no-dereference before f") == 0; }

    FolderName name;
    Layout layout = Layout::of(name);
    std::string notices, usualTemporaries;
    std::unique_ptr<FolderDisk> disk;
};

}  // namespace

TEST_CASE("each kind of FAT volume is sound, shows the folder, and carries changes back") {
    const std::string options = GENERATE("", "12:", "32:", "floppy:", "floppy:12:", "floppy:16:");
    INFO(options);
    FatBench bench{options,
                   "mkdir many && (cd many && touch $(seq -f 'same-start-%g.data' 200) SAME-S~1.DAT .dot)"};
    bench.guest(fmt::format(
        "mkdir seen && mcopy -s x: seen && diff -r f seen && dd if=image of=part bs=64k "
        "skip={} iflag=skip_bytes conv=sparse count=200 && truncate -s {} part && /sbin/fsck.fat -n part",
        bench.layout.firstSector * 512, bench.disk->size() - bench.layout.firstSector * 512));

    bench.guest(
        "mcopy -o f/BIG x:b.txt && mdel x:BIG && mren x:sub 'x:New dir' && mmd x:a x:a/b && "
        "mcopy f/b.txt 'x:a/b/Ünï cödé.c' && mkdir after && mcopy -s x: after");
    CHECK(bench.disk->flush());

    CHECK(bench.shell("diff -r after f && test $(stat -c %a 'f/New dir/deep/go.sh') = 750") == 0);
    CHECK(bench.finish().empty());
}

TEST_CASE("a folder's disk has QEMU's size and partition table") {
    const std::string options = GENERATE("", "12:", "32:");
    FatBench bench{options};
    bench.guest(
        fmt::format("qemu-img dd -O raw if=fat:{0}outside of=qemu count=1 && cmp -i 440 -n 72 qemu image && "
                    "qemu-img info fat:{0}outside | grep '({1} bytes)'",
                    options, bench.disk->size()));
}

TEST_CASE("a guest that never flushes has its files saved once it pauses") {
    FatBench bench{"floppy:12:", "true", FolderDisk::Pause{10}};
    bench.guest("mcopy f/BIG x:NEW");
    CHECK(bench.shell("timeout 100 sh -c 'until cmp f/NEW f/BIG; do sleep 0.1; done'") == 0);
}

TEST_CASE("files and directories can swap names, and a name keeps the host's case") {
    FatBench bench;
    bench.guest(
        "mren x:sub x:t && mren x:BIG x:sub && mren x:t x:BIG && mdel x:b.txt && mcopy f/BIG x:B.TXT");
    CHECK(bench.finish().empty());
    CHECK(bench.shell("cmp f/sub before/BIG && diff -r f/BIG before/sub && cmp f/b.txt before/BIG") == 0);
    CHECK(bench.shell("ls f/B.TXT") != 0);
}

TEST_CASE("a damaged volume leaves the folder alone, and is kept") {
    FatBench bench;
    const Layout& layout = bench.layout;
    bench.guest("mdel x:b.txt && mcopy f/b.txt x:NEW");
    std::string cause;
    SECTION("formatted") {
        bench.guest("mformat -f 1440 -N 1 x:");
        cause = "formatted or overwritten";
    }
    SECTION("a chain that loops") {
        bench.poke(layout.fatOffset(0) + 3, "\x02");
        bench.poke(layout.fatOffset(0) + 4, std::string_view{"\0", 1});
        cause = "in use already";
    }
    SECTION("a size beyond the chain") {
        bench.poke(bench.find("BIG        ") + 30, "\x7f");
        cause = "too few clusters";
    }
    SECTION("a name that leads out") {
        bench.poke(bench.find("NEW        "), "../X");
        cause = "a name that is not valid";
    }
    SECTION("a long name that is two dots") {
        bench.poke(bench.find({"s\0u\0b\0", 6}), {".\0.\0\0\0", 6});
        cause = "a name that is not valid";
    }
    SECTION("a name twice") {
        bench.poke(bench.find("NEW        "), "BIG");
        cause = "two entries";
    }
    SECTION("a stray write into a file") {
        bench.poke(bench.find("8999"), "junk");
        cause = "no change to its directory entry";
    }
    CHECK(bench.disk->flush());
    CHECK(bench.shell("ls glassbox-fat-*.img") == 0);
    CHECK_THAT(bench.finish(), Contains(cause));
    CHECK(bench.isUntouched());
    CHECK(bench.shell("ls glassbox-fat-*.img") == 0);
}

TEST_CASE("while clusters are lost only new files are saved, and the rest follows once they are found") {
    FatBench bench;
    bench.guest("mcopy f/b.txt x:NEW && mcopy -o f/BIG x:b.txt");
    const u64 entry = bench.find("BIG        ");
    bench.poke(entry, "\xe5");
    bench.disk->flush();
    CHECK(bench.shell("cmp f/NEW before/b.txt && diff -r -x NEW before f") == 0);

    bench.poke(entry, "B");
    CHECK_THAT(bench.finish(), Contains("has all the guest's changes now"));
    CHECK(bench.shell("cmp f/b.txt before/BIG && ! ls glassbox-fat-*") == 0);
}

TEST_CASE("what the host has changed or protected is neither replaced nor removed") {
    FatBench bench{"floppy:12:", "chmod a-w BIG"};
    bench.run(
        "echo host > f/b.txt && echo host > f/NEW && echo host > f/sub/empty && rm -r before && cp -a f "
        "before");
    const std::string commands = GENERATE("mcopy -o f/BIG x:b.txt", "mdel x:b.txt", "mren x:b.txt x:NEW",
                                          "mdel x:sub/empty", "mattrib -r x:BIG && mdel x:BIG");
    INFO(commands);
    bench.guest(commands);
    CHECK_THAT(bench.finish(), Contains("the host's file"));
    CHECK(bench.isUntouched());
}

TEST_CASE("no symbolic link leads the guest out of its folder") {
    FatBench bench{"floppy:12:",
                   "echo secret > ../outside/file && ln -s ../outside/file out && ln -s ../outside dir && "
                   "ln -s b.txt in && mkfifo pipe && touch 'a:b' B.txt2 b.TXT2"};
    CHECK_THAT(bench.notices, Contains("leaves out \"a:b\"") && Contains("and 4 more"));
    bench.run("rm -r f/sub && ln -s ../outside f/sub");
    bench.guest(
        "! grep secret image && mtype x:in | cmp - f/b.txt && mmd x:dir && "
        "for to in out dir/file dir/new sub/new; do mcopy f/BIG x:$to; done");
    CHECK_THAT(bench.finish(), Contains("is not saved"));
    CHECK(bench.shell("test -L f/out -a -L f/dir -a \"$(cat outside/*)\" = secret") == 0);
}

TEST_CASE("no random write to a volume costs the host a file's contents") {
    FatBench bench;
    const Layout& layout = bench.layout;
    for (unsigned round = 0; round < 100; ++round) {
        const std::array places{u64{0}, layout.fatOffset(0), layout.rootOffset(),
                                layout.offsetOf(2 + bench.random() % 100)};
        const u64 offset = places[round % places.size()] + bench.random() % 256;
        std::vector<u8> former(16), junk(former.size());
        std::ranges::generate(junk, [&] { return bench.random(); });
        bench.disk->read(offset, former);
        bench.disk->write(offset, junk);
        bench.disk->flush();
        // The junk may happen to be a new name for it.
        REQUIRE(
            std::ranges::any_of(std::filesystem::directory_iterator(bench.root / "f"), [&](const auto& file) {
                return file.is_regular_file() && bench.contents(file.path()) == bench.contents("before/BIG");
            }));
        bench.disk->write(offset, former);
    }
    bench.finish();
    CHECK(bench.isUntouched());
}

}  // namespace glassbox::test
