#include <sys/stat.h>

#include "emu/host/overlay_disk.h"
#include "emu/time/disk_log.h"
#include "tests/emu/images.h"

namespace glassbox::test {
namespace {

using Room = emu::Disk::Room;

constexpr u64 kMebibyte = 1 << 20, kDiskBytes = 4 * kMebibyte;

struct FullImages : ImageFolder {
    FullImages() { save("flat", full); }

    u64 roomOf(const std::string& name) const {
        struct stat status {};
        REQUIRE(stat((root / name).c_str(), &status) == 0);
        return status.st_blocks * 512;
    }
    static std::vector<u8> contentsOf(emu::Disk& disk) {
        std::vector<u8> seen(kDiskBytes, 0xee);
        REQUIRE(disk.read(0, seen));
        return seen;
    }
    // The range begins and ends within a block of every layer.
    bool zeroMiddle(emu::Disk& disk, Room room = Room::Release) {
        std::fill_n(&zeroed[512], 3 * kMebibyte, 0);
        return disk.zero(512, 3 * kMebibyte, room);
    }

    const std::vector<u8> full = std::vector<u8>(kDiskBytes, 7);
    std::vector<u8> zeroed = full;
};

TEST_CASE_METHOD(FullImages, "an image gives the room of zeroed blocks back only if it may") {
    const std::string format = GENERATE("raw", "qcow2");
    const Room room = GENERATE(Room::Keep, Room::Release);
    run("qemu-img convert -O " + format + " flat disk");
    const u64 before = roomOf("disk");

    CHECK(zeroMiddle(*open("disk"), room));

    run("qemu-img convert -O raw disk flattened");
    CHECK((load("flattened") == zeroed));
    CHECK((roomOf("disk") + 2 * kMebibyte < before) == (room == Room::Release));
}

TEST_CASE_METHOD(FullImages, "discarded clusters hide a backing file, and stay in an internal snapshot") {
    run(GENERATE("qemu-img create -f qcow2 -F raw -b flat disk",
                 "qemu-img create -f qcow2 -o compat=0.10 -F raw -b flat disk",
                 "qemu-img convert -O qcow2 flat disk"));
    run("qemu-img snapshot -c old disk");

    CHECK(zeroMiddle(*open("disk")));

    run("qemu-img check disk && qemu-img convert -O raw disk now && qemu-img convert -O raw -l old disk "
        "then");
    CHECK((load("now") == zeroed));
    CHECK((load("then") == full));
}

TEST_CASE_METHOD(FullImages, "an overlay zeroes its own blocks, and not those beneath") {
    emu::OverlayDisk overlay{open("flat", true)};
    REQUIRE(overlay.write(kMebibyte, std::vector<u8>(5000, 9)));

    CHECK(zeroMiddle(overlay));

    CHECK((contentsOf(overlay) == zeroed));
    CHECK((load("flat") == full));
}

TEST_CASE_METHOD(FullImages, "history undoes a discard, and does it again") {
    emu::DiskLog log;
    const std::shared_ptr<emu::Disk> disk = log.watch(open("flat"), nullptr);
    log.begin();
    REQUIRE(zeroMiddle(*disk));
    const u64 present = log.position();

    log.moveTo(0);
    CHECK((contentsOf(*disk) == full));
    REQUIRE(zeroMiddle(*disk));

    CHECK(log.position() == present);
    CHECK((contentsOf(*disk) == zeroed));
}

}  // namespace
}  // namespace glassbox::test
