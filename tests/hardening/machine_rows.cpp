#include "tests/hardening/machine_rows.h"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

namespace glassbox::hardening {

namespace {

// Each queue has a ring. The port window leads to a transmit tail, which the fuzzer would seldom hit
// otherwise.
std::vector<SetUpWrite> expressCard(u32 receiveControl, u32 tail) {
    constexpr std::string_view kCard = "e1000e0";
    std::vector<SetUpWrite> writes{{kCard, 0x100, receiveControl},
                                   {kCard, 0x400, 2},
                                   {kCard, 0x5008, 0x8000},
                                   {kCard, 0x5818, 0x1f'0001},
                                   {kCard, 0x5c00, 0x80},
                                   {kCard, 0x2818, 14},
                                   {kCard, 0x2918, 14},
                                   {"e1000e0-ports", 0, tail}};
    for (u32 address = 0; const u32 ring : {0x2800, 0x2900, 0x3800, 0x3900}) {
        address += 0x1000;
        writes.insert(writes.end(), {{kCard, ring, address},
                                     {kCard, ring + 8, 256},
                                     {kRam, address, 0x5000},
                                     {kRam, address + 8, 0x0900'0040}});
    }
    writes.push_back({kRam, 0x500c, 0x45'0008});
    return writes;
}

std::vector<MachineRow> boardRows() {
    return {
        {"pc", "-M pc -hda disk -cdrom disk -fda disk -device pc-testdev"},
        {"q35", "-M q35 -hda disk -cdrom disk -cpu max"},
        {"virt", "-M virt,secure=on -device ramfb -device virtio-net-device -device virtio-mouse-device"},
        {"virt-gicv3",
         "-M virt,gic-version=3 -global virtio-mmio.force-legacy=off -device virtio-net-device"},
        {"virt-levels", "-M virt,secure=on,virtualization=on"},
        {"virt-levels-gicv3", "-M virt,secure=on,virtualization=on,gic-version=3"},
        {"e1000e", "-M q35 -nic user,restrict=on", {"e1000e"}, expressCard(0x801a, 0x3818)},
        {"e1000e-split", "-M q35 -nic user,restrict=on", {"e1000e"}, expressCard(0x845a, 0x3918)},
        {"rtl8139",
         "-M pc -nic user,restrict=on,model=rtl8139",
         {"rtl8139"},
         {{"rtl8139-0", 0x30, 0x8000}, {"rtl8139-0", 0x44, 0x0f}, {"rtl8139-0", 0x37, 0x0c, 1}}},
        {"rtl8139-plus",
         "-M pc -nic user,restrict=on,model=rtl8139",
         {"rtl8139"},
         {{kRam, 0x1000, 0xb807'0080},
          {kRam, 0x1008, 0x3000},
          {kRam, 0x2000, 0x8000'0020},
          {kRam, 0x2010, 0xc000'0600},
          {kRam, 0x300c, 0x45'0008},
          {kRam, 0x3014, 0x0600'0000},
          {"rtl8139-0", 0xe0, 0x63, 2},
          {"rtl8139-0", 0x20, 0x1000},
          {"rtl8139-0", 0xe4, 0x2000},
          {"rtl8139-0", 0x44, 0x0f},
          {"rtl8139-0", 0x37, 0x0c, 1}}},
        {"ne2000",
         "-M pc -nic user,restrict=on,model=ne2k_pci -nic user,restrict=on,model=ne2k_isa",
         {"ne2k"},
         {{"ne2k_pci0", 0x01, 0x46'4a46},
          {"ne2k_pci0", 0x0c, 0x49'001c},
          {"ne2k_pci0", 0x17, 0x47, 1},
          {"ne2k_pci0", 0, 0x22, 1}}},
        {"alarms",
         "-M pc -device i6300esb -device pvpanic -device pvpanic-pci -action watchdog=inject-nmi,panic=none",
         {"i6300esb", "pvpanic"},
         {{"i6300esb0", 0xc, 0x80},
          {"i6300esb0", 0xc, 0x86},
          {"i6300esb0", 0, 1},
          {"i6300esb0-pci", 0x60, 4, 2},
          {"i6300esb0-pci", 0x68, 2, 1}}},
        {"serial-ports",
         "-M pc -chardev msmouse,id=m -device isa-serial,chardev=m -device virtio-serial -device virtconsole "
         "-device virtserialport,name=p",
         {"uart", "virtio-serial"},
         {{"uart", 4, 3, 1},
          {"virtio-serial0-legacy", 0, 2},
          {"virtio-serial0-legacy", 4, 2},
          {"virtio-serial0-legacy", 0xe, 2, 2},
          {"virtio-serial0-legacy", 8, 1},
          {"virtio-serial0-legacy", 0xe, 3, 2},
          {"virtio-serial0-legacy", 8, 4},
          {"virtio-serial0-legacy", 0xe, 4, 2},
          {"virtio-serial0-legacy", 8, 7},
          {kRam, 0x1000, 0xb000},
          {kRam, 0x1008, 64},
          {kRam, 0x100c, 2},
          {kRam, 0x2000, 0x8'0000},
          {kRam, 0x4000, 0xa000},
          {kRam, 0x4008, 8},
          {kRam, 0x5000, 0x1'0000},
          {kRam, 0xa004, 0x1'0000}}},
        {"isapc", "-M isapc -smp 1 -hda disk -fda disk -nic user,restrict=on", {"ide", "ne2k", "vga", "pic"}},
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
