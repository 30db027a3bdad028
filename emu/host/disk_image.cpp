#include "emu/host/disk_image.h"

#include <array>

#include "emu/host/raw_disk.h"

namespace glassbox::emu {

std::unique_ptr<Disk> openDiskImage(std::string_view role, const DiskSpec& spec) {
    constexpr std::array<u8, 4> kQcowMagic{'Q', 'F', 'I', 0xfb};
    auto disk = std::make_unique<RawDisk>(role, spec.path, spec.isReadOnly || spec.isSnapshot);
    if (disk->size() == 0) {
        disk->file().fail("empty file");
    }
    if (std::array<u8, 4> magic{};
        spec.format == DiskSpec::Format::Unstated && disk->read(0, magic) && magic == kQcowMagic) {
        disk->file().fail("a qcow2 image; only raw images are supported");
    }
    return disk;
}

}  // namespace glassbox::emu
