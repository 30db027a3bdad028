#include "frontend/cli/demo_guest.h"

#include <sys/mman.h>
#include <unistd.h>

#include <system_error>

#include "emu/debug/text.h"
#include "emu/host/file.h"
#include "frontend/gui/embed.h"

GLASSBOX_EMBEDDED(demoImage, demo_elf)
GLASSBOX_EMBEDDED(demoMain, demo_c)
GLASSBOX_EMBEDDED(demoDevices, devices_c)
GLASSBOX_EMBEDDED(demoStart, start_s)

namespace glassbox::frontend {

// Loaders read a kernel by its path, at every reset.
DemoGuest::DemoGuest()
    : descriptor_(memfd_create("demo", MFD_CLOEXEC)), path_("/proc/self/fd/" + std::to_string(descriptor_)) {
    if (descriptor_ < 0 || !emu::writeAll(descriptor_, emu::asBytes(demoImage()))) {
        throw std::system_error(errno, std::generic_category(), "the demo guest");
    }
}

DemoGuest::~DemoGuest() { close(descriptor_); }

std::map<std::string, std::string> DemoGuest::sources() {
    return {{"demo.c", std::string(demoMain())},
            {"devices.c", std::string(demoDevices())},
            {"start.s", std::string(demoStart())}};
}

}  // namespace glassbox::frontend
