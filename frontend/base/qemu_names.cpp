#include "frontend/base/qemu_names.h"

#include <fmt/core.h>

#include <array>

#include "emu/base/input_error.h"

namespace glassbox::frontend {

namespace {

#include "frontend/base/qemu_names.inc"

struct Catalogue {
    std::string_view prefix, names, advice;
};
// In the order of QemuName.
constexpr std::array kCatalogues{
    Catalogue{"-", kFlags, ""},
    Catalogue{"device ", kDevices, "; see -device help"},
    Catalogue{"machine ", kMachines, "; see -M help"},
    Catalogue{"chardev backend ", kChardevs, "; see -chardev help"},
    Catalogue{"network backend ", kNetworks, "; there are user, socket, stream, dgram and tap"},
    Catalogue{"object ", kObjects, ""},
    Catalogue{"display ", kDisplays, "; there are none, sdl, gtk and default"},
    Catalogue{"display card ", " cg3 cirrus qxl tcx vmware xenfb ", ""},
    Catalogue{"accelerator ", " hax hvf nvmm qtest whpx xen ", "; use tcg"},
};

}  // namespace

void refuseIfQemus(QemuName kind, std::string_view name) {
    const Catalogue& catalogue = kCatalogues.at(static_cast<std::size_t>(kind));
    if (name.find(' ') == std::string_view::npos &&
        catalogue.names.find(fmt::format(" {} ", name)) != std::string_view::npos) {
        throw emu::InputError(
            fmt::format("QEMU's {}{} is not supported{}", catalogue.prefix, name, catalogue.advice));
    }
}

}  // namespace glassbox::frontend
