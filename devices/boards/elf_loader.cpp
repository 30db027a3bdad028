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
    loaded.segments.push_back({start, start + memory.size()});
}

struct ElfFile {
    std::unique_ptr<Elf, int (*)(Elf*)> handle{nullptr, elf_end};
    GElf_Ehdr header{};
    std::vector<GElf_Phdr> segments;

    explicit ElfFile(const emu::File& file) {
        const auto require = [&](bool succeeded) {
            if (!succeeded) {
                file.fail(fmt::format("truncated or malformed ELF file ({})", elf_errmsg(-1)));
            }
        };
        elf_version(EV_CURRENT);
        handle.reset(elf_begin(file.descriptor(), ELF_C_READ, nullptr));
        require(gelf_getehdr(handle.get(), &header) != nullptr);
        for (int index = 0; index < header.e_phnum; ++index) {
            require(gelf_getphdr(handle.get(), index, &segments.emplace_back()) != nullptr);
        }
    }
};

}  // namespace

std::optional<std::vector<u8>> findElfNote(const KernelFile& kernel, std::string_view owner, u32 type) {
    const ElfFile elf(kernel.file());
    for (const GElf_Phdr& segment : elf.segments) {
        if (segment.p_type != PT_NOTE) {
            continue;
        }
        Elf_Data* const notes =
            elf_getdata_rawchunk(elf.handle.get(), segment.p_offset, segment.p_filesz, ELF_T_NHDR);
        if (notes == nullptr) {
            kernel.file().fail("truncated or malformed ELF file (its notes lie past its end)");
        }
        const auto* const bytes = static_cast<const char*>(notes->d_buf);
        GElf_Nhdr note;
        for (std::size_t at = 0, name = 0, contents = 0;
             (at = gelf_getnote(notes, at, &note, &name, &contents)) != 0;) {
            if (note.n_type == type && note.n_namesz == owner.size() + 1 &&
                owner == std::string_view(bytes + name, owner.size())) {
                return std::vector<u8>(bytes + contents, bytes + contents + note.n_descsz);
            }
        }
    }
    return std::nullopt;
}

LoadedKernel loadElf(KernelFile& kernel, const LoadArea& area, std::optional<u64> entry) {
    const emu::File& file = kernel.file();
    if (kernel.rest().isCompressed()) {
        file.fail("a gzipped ELF file; unpack it first");
    }
    const ElfFile elf(file);
    const GElf_Ehdr& header = elf.header;
    LoadedKernel loaded{entry.value_or(header.e_entry), area.end(), area.base};
    for (const GElf_Phdr& segment : elf.segments) {
        if (segment.p_type != PT_LOAD || segment.p_memsz == 0) {
            continue;
        }
        loadSegment(file, segment, area, loaded);
        if (!entry && header.e_entry - segment.p_vaddr < segment.p_memsz) {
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
