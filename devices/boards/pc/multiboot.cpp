#include "devices/boards/pc/multiboot.h"

#include <algorithm>

#include "devices/boards/elf_loader.h"
#include "devices/boards/pc/pc.h"
#include "emu/host/comma_list.h"
#include "ir/tlb_table.h"

namespace glassbox::devices::pc::multiboot {

namespace {

void loadFlat(BootPlan& plan, const emu::File& file, const FlatLayout& layout, u64 entry) {
    const u64 beforeHeader = layout.headerAddress - layout.loadAddress;
    const u64 offset = layout.headerOffset - beforeHeader;
    const u64 loadEnd = layout.loadEnd != 0 ? layout.loadEnd : layout.loadAddress + file.size() - offset;
    const u64 end = layout.bssEnd != 0 ? layout.bssEnd : loadEnd;
    if (beforeHeader > layout.headerOffset || loadEnd < layout.loadAddress || end < loadEnd ||
        entry < layout.loadAddress || entry >= end) {
        file.fail("malformed Multiboot header: its addresses contradict each other");
    }
    file.readAt(
        offset,
        plan.claim(file, layout.loadAddress, end - layout.loadAddress).first(loadEnd - layout.loadAddress));
}

}  // namespace

FlatLayout FlatLayout::read(const KernelFile& kernel, u64 headerOffset, u64 fields) {
    const auto word = [&](unsigned index) { return kernel.headField(fields + 4 * index, 4); };
    return {headerOffset, word(0), word(1), word(2), word(3)};
}

u32 loadKernel(BootPlan& plan, KernelFile& kernel, const std::optional<FlatLayout>& layout,
               std::optional<u64> entry) {
    if (layout && entry) {
        loadFlat(plan, kernel.file(), *layout, *entry);
        return *entry;
    }
    if (kernel.format() != KernelFile::Format::Elf) {
        kernel.file().fail("it is not ELF, so its Multiboot header must give its addresses and its entry");
    }
    const LoadedKernel loaded = loadElf(kernel, plan.area(), entry);
    plan.claimSegments(kernel.file(), loaded);
    return loaded.entry;
}

std::vector<Module> loadModules(BootPlan& plan, const BoardConfig& config) {
    const std::string& list = config.initrd;
    std::vector<Module> modules;
    for (const std::string& item : list.empty() ? std::vector<std::string>{} : emu::splitAtCommas(list)) {
        const emu::File file = config.media->openFile("module", item.substr(0, item.find(' ')));
        const u64 start = roundUp(plan.claimedEnd(), ir::kPageSize);
        file.readAt(0, plan.claim(file, start, file.size()));
        modules.push_back({start, start + file.size(), item});
    }
    return modules;
}

Bytes memorySizes(const BiosReport& report) {
    return Bytes{}.le(4, report.ramAt(0) >> 10).le(4, report.ramAt(kHighMemory) >> 10);
}

Bytes textFrameBuffer() {
    constexpr u32 kColumns = 80, kRows = 25;
    constexpr u8 kCellBits = 16, kEgaText = 2;
    return Bytes{}
        .le(8, 0xb'8000)
        .le(4, kColumns * kCellBits / 8)
        .le(4, kColumns)
        .le(4, kRows)
        .add({kCellBits, kEgaText, 0, 0});
}

}  // namespace glassbox::devices::pc::multiboot
