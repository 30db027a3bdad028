#include "devices/boards/pc/multiboot.h"

#include <algorithm>

#include "devices/boards/pc/pc.h"
#include "emu/host/comma_list.h"
#include "ir/page.h"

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

// From QEMU's "FILE ARGUMENTS,FILE ARGUMENTS", in which ",," stands for a comma.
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

// Symbols and debugging information. A section for which RAM has no room keeps the address 0.
std::optional<ElfSections> loadSections(BootPlan& plan, const KernelFile& kernel) {
    u64 next = roundUp(plan.claimedEnd(), ir::kPageSize);
    return loadElfSections(kernel, [&](u64 offset, u64 bytes, u64 alignment) -> u64 {
        const u64 address = roundUp(next, std::clamp<u64>(alignment, 1, ir::kPageSize));
        if (address + bytes > plan.usableEnd()) {
            return 0;
        }
        kernel.file().readAt(offset, plan.claim(kernel.file(), address, bytes));
        next = address + bytes;
        return address;
    });
}

}  // namespace

FlatLayout FlatLayout::read(const KernelFile& kernel, u64 headerOffset, u64 fields) {
    constexpr u32 kFromStartOfFile = UINT32_MAX;
    const auto word = [&](unsigned index) { return kernel.headField(fields + 4 * index, 4); };
    const u32 loadAddress = word(1) == kFromStartOfFile ? word(0) - headerOffset : word(1);
    return {headerOffset, word(0), loadAddress, word(2), word(3)};
}

Contents load(BootPlan& plan, const KernelFile& kernel, const BoardConfig& config,
              const std::optional<FlatLayout>& layout, std::optional<u64> entry) {
    if (layout && entry) {
        loadFlat(plan, kernel.file(), *layout, *entry);
        return {static_cast<u32>(*entry), static_cast<u32>(layout->loadAddress), loadModules(plan, config)};
    }
    if (kernel.format() != KernelFile::Format::Elf) {
        kernel.file().fail("it is not ELF, so its Multiboot header must give its addresses and its entry");
    }
    const LoadedKernel loaded = plan.loadElf(kernel, entry);
    const u32 lowest = std::ranges::min(loaded.segments, {}, &Extent::start).start;
    Contents contents{static_cast<u32>(loaded.entry), lowest, loadModules(plan, config)};
    if (config.revision >= 3) {
        contents.sections = loadSections(plan, kernel);
    }
    return contents;
}

vbe::Request readGraphicsRequest(const KernelFile& kernel, u64 fields) {
    const auto word = [&](unsigned index) -> u32 { return kernel.headField(fields + 4 * index, 4); };
    return {word(0), word(1), word(2)};
}

Bytes memorySizes(const BiosReport& report) {
    return Bytes{}.le(4, report.ramAt(0) >> 10).le(4, report.ramAt(kHighMemory) >> 10);
}

Bytes frameBuffer(const BiosReport& report) {
    enum Type : u8 { kIndexed, kDirect, kEgaText };
    if (!report.screen) {
        constexpr u32 kColumns = 80, kRows = 25;
        constexpr u8 kCellBits = 16;
        Bytes text = Bytes{}.le(8, 0xb'8000).le(4, kColumns * kCellBits / 8).le(4, kColumns).le(4, kRows);
        return text.add({kCellBits, kEgaText, 0, 0});
    }
    const Bytes& mode = report.screen->mode;
    Bytes fields = Bytes{}.le(8, littleEndian(mode, vbe::kAddress, 4));
    for (const vbe::ModeField field : {vbe::kPitch, vbe::kWidth, vbe::kHeight}) {
        fields.le(4, littleEndian(mode, field, 2));
    }
    if (!report.screen->palette.empty()) {
        return fields.add({mode[vbe::kDepth], kIndexed, 0, 0});
    }
    fields.add({mode[vbe::kDepth], kDirect, 0, 0});
    for (unsigned colour = 0; colour < 3; ++colour) {
        const unsigned size = vbe::kColourFields + 2 * colour;
        fields.add({mode[size + 1], mode[size]});
    }
    return fields;
}

}  // namespace glassbox::devices::pc::multiboot
