#include "tests/hardening/machine_rows.h"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

namespace glassbox::hardening {

namespace {

std::vector<MachineRow> allRows() {
    return {
        {"pc", "-M pc -hda disk -cdrom disk -fda disk -device pc-testdev"},
        {"q35", "-M q35 -hda disk -cdrom disk -cpu max"},
        {"virt", "-M virt,secure=on -device ramfb -device virtio-net-device -device virtio-mouse-device"},
        {"virt-gicv3",
         "-M virt,gic-version=3 -global virtio-mmio.force-legacy=off -device virtio-net-device"},
        {"virt-levels", "-M virt,secure=on,virtualization=on"},
        {"virt-levels-gicv3", "-M virt,secure=on,virtualization=on,gic-version=3"},
        {"ahci",
         "-M q35 -hda disk -cdrom disk",
         {"ahci"},
         {{"ahci", 0x100, 0x1000},
          {"ahci", 0x108, 0x2000},
          {"ahci", 0x118, 0x11},
          {kRam, 0x1000, 0x1'0005},
          {kRam, 0x1008, 0x3000},
          {kRam, 0x3000, 0xec'8027}}},
    };
}

}  // namespace

std::span<const MachineRow> machineRows() {
    static const std::vector<MachineRow> kRows = allRows();
    const char* name = std::getenv("GLASSBOX_FUZZ_ROW");
    if (name == nullptr) {
        return kRows;
    }
    const auto found = std::ranges::find(kRows, name, &MachineRow::name);
    if (found == kRows.end()) {
        throw std::invalid_argument("GLASSBOX_FUZZ_ROW names no row of tests/hardening/machine_rows.cpp");
    }
    return {found, 1};
}

}  // namespace glassbox::hardening
