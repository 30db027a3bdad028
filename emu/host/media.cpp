#include "emu/host/media.h"

#include <fmt/core.h>

#include "emu/host/overlay_disk.h"

namespace glassbox::emu {

File Media::openFile(std::string_view role, const std::string& name, const Finder& find) {
    return {role, find ? find() : name};
}

std::shared_ptr<Disk> Media::openDisk(std::string_view role, const DiskSpec& spec) {
    const std::shared_ptr<Disk> image = openDiskImage(role, spec);
    return spec.isSnapshot && !spec.isReadOnly ? std::make_shared<OverlayDisk>(image) : image;
}

void refuseDisk(std::string_view role, const DiskSpec& spec, std::string_view cause) {
    throw InputError(fmt::format("{} {}: {}", role, quote(spec.path), cause));
}

}  // namespace glassbox::emu
