#include <fstream>

#include "devices/boards/pc/firmware.h"
#include "tests/devices/pc_bench.h"
#include "tests/scratch_folder.h"

namespace glassbox::test {
namespace {

using namespace devices;

struct UefiBench : BusBench, ScratchFolder {
    std::string save(const std::string& name, const Bytes& bytes) const {
        std::ofstream{root / name} << std::string(bytes.begin(), bytes.end());
        return root / name;
    }
    void addKernel(u8 setupSectors) {
        Bytes image = Bytes(0x202).text("HdrS").align(8192);
        image[0x1f1] = setupSectors;
        config.kernel = save("kernel", image);
    }
    u64 item(u16 key) {
        fwCfg.write(0, 2, key);
        return fwCfg.read(1, 4);
    }

    BoardConfig config;
    FwCfg fwCfg{bus};
};

// The Linux/x86 boot protocol: a setup_sects of 0 stands for 4, and the boot sector comes before them.
TEST_CASE_METHOD(UefiBench, "UEFI firmware is offered a bzImage in its two parts") {
    const auto [stated, setupBytes] = GENERATE(std::pair<u8, u64>{2, 1536}, std::pair<u8, u64>{0, 2560});
    addKernel(stated);
    pc::offerKernel(fwCfg, config);
    CHECK(item(0x17) == setupBytes);
    CHECK(item(0x08) == 8192 - setupBytes);
}

TEST_CASE_METHOD(UefiBench, "UEFI firmware is offered no initrd that is larger than RAM") {
    addKernel(2);
    config.ramBytes = 2 << 20;
    config.initrd = save("initrd", Bytes(config.ramBytes + 1));
    CHECK_THROWS_WITH(pc::offerKernel(fwCfg, config), Catch::Contains("larger than the guest's RAM"));
}

TEST_CASE("a PC takes a CD-ROM drive with no file, but no such hard disk") {
    const pc::Chipset chipset{.ideDriveCount = 4};
    BoardConfig config;
    config.drives = {{.isCdrom = true}};
    CHECK(pc::openMedia(config, chipset).ide.size() == 1);
    config.drives[0].isCdrom = false;
    CHECK_THROWS_WITH(pc::openMedia(config, chipset), Catch::Contains("has no file"));
}

}  // namespace
}  // namespace glassbox::test
