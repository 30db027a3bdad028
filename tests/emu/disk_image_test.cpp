// qemu-img and qemu-io make the images, and judge them afterwards.

#include "emu/host/disk_image.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <csignal>
#include <cstring>

#include "tests/emu/images.h"

namespace glassbox::test {
namespace {

using Catch::Contains;

constexpr u64 kDiskBytes = 8 << 20;

struct Images : ImageFolder {
    Images() {
        run("qemu-img create -f raw base 5M && qemu-io -f raw base -c 'write -P 1 0 3M' && seq 200000 | dd "
            "of=base conv=notrunc && "
            "cp base flat && truncate -s 8M flat");
    }
    std::vector<u8> flattened(const std::string& flags = "") const {
        run("qemu-img convert -O raw " + flags + " disk flattened");
        std::vector<u8> bytes(kDiskBytes);
        std::ifstream{root / "flattened"}.read(reinterpret_cast<char*>(bytes.data()), kDiskBytes);
        return bytes;
    }
    void patch(u64 offset, u64 value) const {
        value = __builtin_bswap64(value);
        std::fstream{root / "disk"}.seekp(offset).write(reinterpret_cast<const char*>(&value), sizeof value);
    }
    bool scribble(emu::Disk& disk, std::vector<u8>& model) {
        const u64 bytes = 1 + random() % (random() % 4 == 0 ? 300'000 : 5000),
                  offset = random() % (kDiskBytes - bytes);
        if (random() % 8 == 0) {
            std::memset(&model[offset], 0, bytes);
            return disk.zero(offset, bytes, emu::Disk::Room::Release);
        }
        std::memset(&model[offset], 1 + random() % 255, bytes);
        return disk.write(offset, std::span{model}.subspan(offset, bytes));
    }
};

bool holds(emu::Disk& disk, const std::vector<u8>& model) {
    std::vector<u8> seen(model.size(), 0xee);
    return disk.read(0, seen) && seen == model;
}

constexpr std::array kRecipes{
    "qemu-img create -f qcow2 disk 8M",
    "qemu-img convert -c -O qcow2 -o compat=0.10 flat disk",
    "qemu-img convert -c -O qcow2 -o compression_type=zstd,cluster_size=4k flat disk",
    "qemu-img create -f qcow2 -o cluster_size=512,refcount_bits=64 -F raw -b base disk 8M",
    "qemu-img create -f qcow2 -o cluster_size=1k,refcount_bits=1 disk 8M",
    "qemu-img create -f qcow2 -o cluster_size=2M,preallocation=metadata disk 8M && qemu-io disk -c 'write -z "
    "2M 2M'",
    "qemu-img convert -O qcow2 base middle && qemu-img create -f qcow2 -F qcow2 -b middle disk 8M && "
    "qemu-io disk -c 'write -z 1M 1M' -c 'write -P 5 64k 1k'",
    "qemu-img convert -c -O qcow2 -o cluster_size=8k flat disk && qemu-io disk -c 'write 2M "
    "1M' && "
    "qemu-img snapshot -c old disk",
};

TEST_CASE_METHOD(Images, "a qcow2 image reads and writes as qemu-img says") {
    const std::string recipe = GENERATE(from_range(kRecipes));
    CAPTURE(recipe);
    run(recipe);
    const std::vector<u8> original = flattened();
    std::vector<u8> model = original;
    {
        const auto disk = open("disk");
        REQUIRE((disk->size() == kDiskBytes && holds(*disk, model)));
        const std::vector<u8> zeros(kDiskBytes);
        for (u64 offset = 0; offset < kDiskBytes; offset += 256 << 10) {
            REQUIRE(std::memcmp(&model[offset], zeros.data(), disk->nextData(offset) - offset) == 0);
        }
        for (unsigned count = 0; count < 200; ++count) {
            REQUIRE(scribble(*disk, model));
        }
        CHECK(holds(*disk, model));
        CHECK(!disk->write(kDiskBytes, std::array<u8, 1>{}));
    }
    run("qemu-img check disk");
    CHECK((flattened() == model));
    if (recipe.find("snapshot") != std::string::npos) {
        CHECK((flattened("-l old") == original));
    }
}

TEST_CASE_METHOD(Images, "a kill during writes leaves at worst leaked clusters, and what was flushed") {
    constexpr unsigned kKills = 50;
    for (unsigned index = 0; index < kRecipes.size(); ++index) {
        run(fmt::format("{} && mv disk fresh{}", kRecipes[index], index));
    }
    for (unsigned round = 0; round < kKills; ++round) {
        run(fmt::format("cp fresh{} disk", round % kRecipes.size()));
        const std::vector<u8> mark{static_cast<u8>(round), 42};  // No scribble reaches the last byte.
        REQUIRE(open("disk")->write(kDiskBytes - 2, mark));
        std::vector<u8> model(kDiskBytes);
        const pid_t writer = fork();
        REQUIRE(writer >= 0);
        if (writer == 0) {
            for (const auto disk = open("disk");;) {
                scribble(*disk, model);
            }
        }
        usleep(random() % 20000);
        kill(writer, SIGKILL);
        waitpid(writer, nullptr, 0);
        REQUIRE(hasAtWorstLeaks("disk"));
        std::array<u8, 1> last{};
        CHECK((open("disk")->read(kDiskBytes - 1, last) && last[0] == 42));
    }
}

// A killed process leaves the file as qemu-img sees it here.
TEST_CASE_METHOD(Images, "a write that nobody flushes reaches the file") {
    using enum emu::DiskSpec::Cache;
    const auto [recipe, cache, isAtOnce] =
        GENERATE(table<unsigned, emu::DiskSpec::Cache, bool>({{0, WriteBack, true},
                                                              {5, WriteBack, true},
                                                              {6, WriteThrough, true},
                                                              {6, Unsafe, true},
                                                              {6, WriteBack, false},
                                                              {7, WriteBack, false}}));
    run(kRecipes[recipe]);
    std::vector<u8> model = flattened();
    const auto disk = emu::openDiskImage("disk", {.path = root / "disk", .cache = cache});
    for (unsigned count = 0; count < 10; ++count) {
        REQUIRE(scribble(*disk, model));
    }
    if (!isAtOnce) {  // In the end the leaks go too.
        run("timeout 60 sh -c 'until qemu-img check -U disk; do sleep 0.2; done'");
    }
    CHECK((flattened("-U") == model));
}

TEST_CASE_METHOD(Images, "a full host disk fails a write and harms nothing") {
    run(GENERATE(kRecipes[0], kRecipes[3]));
    auto disk = open("disk");
    std::vector<u8> model(kDiskBytes);
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    std::signal(SIGXFSZ, SIG_IGN);
    unsigned failures = 0;
    for (rlimit small{400'000, usual.rlim_max}; small.rlim_cur < 4'000'000; small.rlim_cur += 9000) {
        setrlimit(RLIMIT_FSIZE, &small);
        failures += scribble(*disk, model) ? 0 : 1;
    }
    setrlimit(RLIMIT_FSIZE, &usual);
    CHECK(failures > 10);
    CHECK(disk->write(0, model));
    disk.reset();
    CHECK(hasAtWorstLeaks("disk"));
    CHECK((flattened() == model));
}

// "Host cluster management": a count of 2 or more forbids writing in place.
TEST_CASE_METHOD(Images, "a qcow2 image that would write into its snapshot is refused") {
    constexpr u64 kCopied = u64{1} << 63, kL1 = 0x3'0000, kL2 = 0x4'0000, kData = 0x5'0000;
    run("qemu-img create -f qcow2 disk 8M && qemu-io disk -c 'write 0 64k' && qemu-img snapshot -c old disk");
    SECTION("a table") { patch(kL1, kCopied | kL2); }
    SECTION("data") { patch(kL2, kCopied | kData); }
    CHECK_THROWS_WITH(open("disk"), Contains("shared but marked as private"));
    CHECK_NOTHROW(open("disk", true));
    run("qemu-img check -r all disk");
    CHECK_NOTHROW(open("disk"));
}

// "Host cluster management": with these sizes a table of 8 MiB, the most that QEMU takes, reaches 32 GiB.
TEST_CASE_METHOD(Images, "a qcow2 image's refcount table grows no larger than can be opened") {
    const unsigned gibibytes = GENERATE(17, 32);
    run(fmt::format(
        "qemu-img create -f qcow2 -o cluster_size=512,refcount_bits=64 disk 8M && truncate -s {}G disk",
        gibibytes));
    CHECK(open("disk")->write(0, std::array<u8, 1>{1}) == (gibibytes < 32));
    CHECK_NOTHROW(open("disk", true));
    run("qemu-img info disk");
}

TEST_CASE_METHOD(Images, "an image is locked as QEMU locks it") {
    run("qemu-img create -f qcow2 -F raw -b base disk 8M");
    {
        const auto writer = open("disk"), reader = open("base", true);
        CHECK_THROWS_WITH(open("disk"), Contains("locked"));
        CHECK_THROWS_WITH(open("disk", true), Contains("locked"));
        CHECK_THROWS_WITH(open("base"), Contains("locked against writing"));
        CHECK((shell("qemu-img check disk") != 0 && shell("qemu-io -f raw base -c 'write 0 1'") != 0));
        run("qemu-img info base");
    }
    CHECK(open("base")->size() == 5 << 20);
}

TEST_CASE_METHOD(Images, "a raw image of no stated format takes no header of another") {
    const std::array<u8, 4> magic{'Q', 'F', 'I', 0xfb};
    CHECK(!open("base")->write(0, magic));
    CHECK(open("base")->write(1, std::span{magic}.last(3)));
    CHECK(!open("base")->write(0, std::span{magic}.first(1)));
    CHECK(open("base", false, Format::Raw)->write(0, magic));
    CHECK(open("base", true, Format::Raw)->size() == 5 << 20);
}

TEST_CASE_METHOD(Images, "a qcow2 image that cannot be used is refused by name") {
    constexpr u64 kCopied = u64{1} << 63, kRefcounts = 0x2'0000, kL1 = 0x3'0000, kL2 = 0x4'0000;
    run("qemu-img create -f qcow2 good 8M && qemu-io good -c 'write 0 128k'");
    const std::vector<std::tuple<u64, u64, std::string>> patches{
        {0, 0x514649fb'00000004, "version 4"},
        {16, 8, "cluster size"},
        {24, u64{1} << 60, "disk size"},
        {32, 0x1'00000001, "encrypted"},
        {8, ~u64{0}, "backing file's name"},
        {40, 0x3'0008, "L1 table at 0x30008 is not aligned"},
        {72, 1, "dirty"},
        {72, 2, "corrupt"},
        {72, 16, "extended L2"},
        {72, 1 << 9, "unknown qcow2 feature 9"},
        {kL1, kCopied | 1 << 30, "past the end"},
        {kL2, kCopied | kL1, "overlaps"},
        {kL2, kCopied | 0x5'0200, "malformed"},
        {kRefcounts + 8, 0, "counted as free"},
    };
    for (const auto& [offset, value, cause] : patches) {
        run("cp good disk");
        patch(offset, value);
        CHECK_THROWS_WITH(open("disk"), Contains(cause));
    }
    run("head -c 330000 good > disk");
    CHECK_THROWS_WITH(open("disk"), Contains("truncated"));
    run("cp good disk && qemu-img rebase -u -F qcow2 -b good disk");
    run("qemu-img rebase -u -F qcow2 -b ./disk good");
    CHECK_THROWS_WITH(open("disk"), Contains("closes a loop"));
    run("rm good");
    CHECK_THROWS_WITH(open("disk"), Contains("could not open backing file"));
    CHECK_THROWS_WITH(open("base", false, Format::Qcow2), Contains("not a qcow2 image"));
}

}  // namespace
}  // namespace glassbox::test
