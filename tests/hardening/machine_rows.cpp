#include "tests/hardening/machine_rows.h"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

namespace glassbox::hardening {

namespace {

std::vector<MachineRow> boardRows() {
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
        {"hda",
         "-M pc -device intel-hda -device hda-duplex -device hda-output,mixer=off",
         {"intel-hda"},
         {{kRam, 0x1000, 0x2000},
          {kRam, 0x1008, 0x40},
          {kRam, 0x100c, 1},
          {kRam, 0x3004, 0x270610},
          {"intel-hda", 8, 1},
          {"intel-hda", 0x20, 0xc00000ff},
          {"intel-hda", 0x40, 0x3000},
          {"intel-hda", 0x50, 0x4000},
          {"intel-hda", 0x5c, 3, 1},
          {"intel-hda", 0x4c, 2, 1},
          {"intel-hda", 0x48, 1, 2},
          {"intel-hda", 0x70, 0x5001},
          {"intel-hda", 0x98, 0x1000},
          {"intel-hda", 0x80, 0x10001e},
          {"intel-hda", 0x108, 0x40},
          {"intel-hda", 0x118, 0x1000},
          {"intel-hda", 0x100, 0x10001e}}},
        {"ac97",
         "-M pc -device AC97",
         {"ac97"},
         {{kRam, 0x1000, 0x2000},
          {kRam, 0x1004, 0x80000100},
          {"ac97-0", 0, 0x1000},
          {"ac97-0", 5, 2, 1},
          {"ac97-0", 0xb, 0x1d, 1},
          {"ac97-0", 0x10, 0x1000},
          {"ac97-0", 0x15, 9, 1},
          {"ac97-0", 0x1b, 0x1d, 1}}},
        {"sb16",
         "-M pc -device sb16",
         {"sb16", "dma"},
         {{"dma0", 0xb, 0x59, 1},
          {"dma0", 0xa, 1, 1},
          {"dma1", 0x16, 0x55, 1},
          {"dma1", 0x14, 1, 1},
          {"sb16-0", 0xc, 0xb6, 1},
          {"sb16-0", 0xc, 0x30, 1},
          {"sb16-0", 0xc, 0x40, 1},
          {"sb16-0", 0xc, 0, 1}}},
        {"speaker", "-M pc -device isa-pcspk", {"pit"}},
        {"vga", "-M pc -device VGA,vgamem_mb=1 -device bochs-display,vgamem=0x100000", {"vga", "bochs"}},
        {"virtio-gpu",
         "-M pc -vga none -device virtio-gpu,max_hostmem=0x100000",
         {"virtio-gpu"},
         {{kRam, 0x1000, 0x4000},
          {kRam, 0x1008, 0x40},
          {kRam, 0x4000, 0x101},
          {kRam, 0x4018, 1},
          {kRam, 0x401c, 2},
          {kRam, 0x4020, 0x40},
          {kRam, 0x4024, 0x40},
          {kRam, 0x1010, 0x5000},
          {kRam, 0x1018, 0x40},
          {kRam, 0x5000, 0x106},
          {kRam, 0x5018, 1},
          {kRam, 0x501c, 1},
          {kRam, 0x5020, 0x8000},
          {kRam, 0x5028, 0x4000},
          {kRam, 0x1020, 0x6000},
          {kRam, 0x1028, 0x40},
          {kRam, 0x6000, 0x103},
          {kRam, 0x6020, 0x40},
          {kRam, 0x6024, 0x40},
          {kRam, 0x602c, 1},
          {kRam, 0x1030, 0x7000},
          {kRam, 0x1038, 0x40},
          {kRam, 0x7000, 0x105},
          {kRam, 0x7020, 0x40},
          {kRam, 0x7024, 0x40},
          {kRam, 0x7030, 1},
          {kRam, 0x2000, 0x40000},
          {kRam, 0x2004, 0x10000},
          {kRam, 0x2008, 0x30002},
          {"virtio-gpu0-modern", 0x18, 8, 2},
          {"virtio-gpu0-modern", 0x20, 0x1000},
          {"virtio-gpu0-modern", 0x28, 0x2000},
          {"virtio-gpu0-modern", 0x30, 0x3000},
          {"virtio-gpu0-modern", 0x1c, 1, 2},
          {"virtio-gpu0-modern", 0x16, 1, 2},
          {"virtio-gpu0-modern", 0x18, 8, 2},
          {"virtio-gpu0-modern", 0x20, 0x1000},
          {"virtio-gpu0-modern", 0x28, 0x9000},
          {"virtio-gpu0-modern", 0x30, 0xa000},
          {"virtio-gpu0-modern", 0x1c, 1, 2},
          {"virtio-gpu0-modern", 0x14, 0xf, 1}}},
    };
}

}  // namespace

std::span<const MachineRow> machineRows() {
    static const std::vector<MachineRow> kRows = [] {
        std::vector<MachineRow> rows = boardRows();
        std::ranges::copy(storageRows(), std::back_inserter(rows));
        return rows;
    }();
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
