#include "devices/boards/elf_loader.h"

#include <fmt/core.h>
#include <gelf.h>

#include <algorithm>
#include <memory>

namespace glassbox::devices {

namespace {

// Linkers put the ELF headers in front of the first section, which may be the first byte of RAM. So a segment
// may begin below RAM, and that part is left out.
void loadSegment(const emu::File& file, const GElf_Phdr& segment, const LoadArea& area,
                 LoadedKernel& loaded) {
    const u64 start = std::max(segment.p_paddr, area.base);
    const u64 skipped = start - segment.p_paddr;
    if (skipped >= segment.p_memsz || !area.holds(start, segment.p_memsz - skipped)) {
        file.fail(fmt::format("the segment of {:#x} bytes at {:#x} does not fit in RAM ({:#x} to {:#x})",
                              segment.p_memsz, segment.p_paddr, area.base, area.end() - 1));
    }
    if (segment.p_filesz > segment.p_memsz) {
        file.fail("malformed ELF file: a segment is larger in the file than in memory");
    }
    const std::span<u8> memory = area.at(start, segment.p_memsz - skipped);
    const u64 fromFile = segment.p_filesz - std::min(skipped, segment.p_filesz);
    file.readAt(segment.p_offset + skipped, memory.first(fromFile));
    std::ranges::fill(memory.subspan(fromFile), 0);
    loaded.start = std::min(loaded.start, start);
    loaded.end = std::max(loaded.end, start + memory.size());
}

}  // namespace

LoadedKernel loadElf(KernelFile& kernel, const LoadArea& area) {
    const emu::File& file = kernel.file();
    if (kernel.rest().isCompressed()) {
        file.fail("a gzipped ELF file; unpack it first");
    }
    elf_version(EV_CURRENT);
    const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(file.descriptor(), ELF_C_READ, nullptr), elf_end);
    const auto require = [&](bool succeeded) {
        if (!succeeded) {
            file.fail(fmt::format("truncated or malformed ELF file ({})", elf_errmsg(-1)));
        }
    };
    GElf_Ehdr header;
    require(gelf_getehdr(elf.get(), &header) != nullptr);

    LoadedKernel loaded{header.e_entry, area.end(), area.base};
    for (int index = 0; index < header.e_phnum; ++index) {
        GElf_Phdr segment;
        require(gelf_getphdr(elf.get(), index, &segment) != nullptr);
        if (segment.p_type != PT_LOAD || segment.p_memsz == 0) {
            continue;
        }
        loadSegment(file, segment, area, loaded);
        if (header.e_entry - segment.p_vaddr < segment.p_memsz) {
            loaded.entry = header.e_entry - segment.p_vaddr + segment.p_paddr;  // The MMU starts off.
        }
    }
    if (loaded.start >= loaded.end) {
        file.fail("an ELF file with nothing to load; link it first");
    }
    if (loaded.entry < loaded.start || loaded.entry >= loaded.end) {
        file.fail(fmt::format("the entry point {:#x} is outside the loaded segments", loaded.entry));
    }
    return loaded;
}

}  // namespace glassbox::devices
