#include "emu/debug/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fmt/core.h>
#include <gelf.h>

#include <algorithm>
#include <filesystem>
#include <utility>

namespace glassbox::emu {

namespace {

// A label has no size, and reaches as far as its section. NASM gives one among code the size of any data
// after it.
u64 reachOf(Elf* elf, const GElf_Sym& symbol) {
    GElf_Shdr section;
    if (gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section) == nullptr ||
        (symbol.st_size != 0 &&
         (GELF_ST_TYPE(symbol.st_info) == STT_FUNC || (section.sh_flags & SHF_EXECINSTR) == 0))) {
        return symbol.st_size;
    }
    return std::max(section.sh_addr + section.sh_size, symbol.st_value + 1) - symbol.st_value;
}

// Arm's mapping symbols, such as $x, the assembler's own labels, and those within NASM's macros name no
// place.
bool namesAPlace(const GElf_Sym& symbol, std::string_view name) {
    return GELF_ST_TYPE(symbol.st_info) <= STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
           symbol.st_shndx != SHN_ABS && !name.empty() && !name.starts_with('$') && !name.starts_with(".L") &&
           !name.starts_with("..@");
}

bool isFile(const char* path, std::string_view wanted) {
    return path != nullptr &&
           ("/" + std::string{path})
               .ends_with(wanted.starts_with('/') ? std::string{wanted} : "/" + std::string{wanted});
}

// The expressions that libdw makes of the usual rules. A location that is not a value is read from memory.
std::optional<u64> evaluate(std::span<const Dwarf_Op> ops, const Symbols::Frame& frame, u64 cfa) {
    const auto valueOf = [&](u64 number) {
        return number < frame.registers.size() ? frame.registers[number] : std::nullopt;
    };
    std::optional<u64> top;
    for (const Dwarf_Op& op : ops) {
        u64 addend = 0;
        switch (op.atom) {
            case DW_OP_call_frame_cfa: top = cfa; break;
            case DW_OP_bregx: addend = op.number2; [[fallthrough]];
            case DW_OP_regx: top = valueOf(op.number); break;
            case DW_OP_plus_uconst: addend = op.number; break;
            case DW_OP_stack_value: break;
            default: return std::nullopt;
        }
        top = top ? std::optional{*top + addend} : std::nullopt;
    }
    return top;
}

std::optional<u64> recover(Dwarf_Frame* rules, int number, const Symbols::Frame& frame, u64 cfa,
                           const Symbols::Stack& stack) {
    std::array<Dwarf_Op, 3> storage{};
    Dwarf_Op* ops = nullptr;
    std::size_t count = 0;
    if (dwarf_frame_register(rules, number, storage.data(), &ops, &count) != 0) {
        return std::nullopt;
    }
    if (count == 0) {  // With no ops at all it is unchanged, and otherwise undefined.
        return ops == nullptr && std::cmp_less(number, frame.registers.size()) ? frame.registers[number]
                                                                               : std::nullopt;
    }
    const std::optional<u64> result = evaluate({ops, count}, frame, cfa);
    const bool isValue = ops[count - 1].atom == DW_OP_stack_value || ops[count - 1].atom == DW_OP_regx;
    return result && !isValue ? stack.read(*result) : result;
}

}  // namespace

Symbols::ElfFile::ElfFile(std::unique_ptr<File> file) : file_(std::move(file)) {
    elf_version(EV_CURRENT);
    elf_ = elf_begin(file_->descriptor(), ELF_C_READ, nullptr);
}

Symbols::ElfFile::~ElfFile() {
    dwarf_cfi_end(exceptionFrames_);
    dwarf_end(dwarf_);
    elf_end(elf_);
}

std::vector<Symbols::Symbol> Symbols::ElfFile::readSymbols() {
    const auto require = [&](const void* result) {
        if (result == nullptr) {
            file_->fail(fmt::format("a damaged ELF file: {}", elf_errmsg(-1)));
        }
    };
    GElf_Ehdr header;
    require(gelf_getehdr(elf_, &header));
    std::vector<Symbol> symbols;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_, section)) != nullptr;) {
        GElf_Shdr table;
        require(gelf_getshdr(section, &table));
        if (table.sh_type != SHT_SYMTAB) {
            continue;
        }
        Elf_Data* data = elf_getdata(section, nullptr);
        require(data);
        GElf_Sym symbol;
        for (int index = 0; gelf_getsym(data, index, &symbol) != nullptr; ++index) {
            const char* name = elf_strptr(elf_, table.sh_link, symbol.st_name);
            require(name);
            if (header.e_machine == EM_ARM && GELF_ST_TYPE(symbol.st_info) == STT_FUNC) {
                symbol.st_value &= ~u64{1};  // It marks Thumb code.
            }
            if (const std::string_view stem = std::string_view{name}.substr(0, 2);
                header.e_machine == EM_ARM && (stem == "$a" || stem == "$t")) {
                armCode_.push_back({symbol.st_value, symbol.st_value + reachOf(elf_, symbol), stem == "$t"});
            } else if (namesAPlace(symbol, name)) {
                symbols.push_back({symbol.st_value, reachOf(elf_, symbol), name});
            }
        }
    }
    if (symbols.empty()) {
        file_->fail("it has no symbols; it is stripped or truncated");
    }
    std::ranges::sort(armCode_, {}, &ArmCode::begin);
    return symbols;
}

std::optional<bool> Symbols::ElfFile::isThumb(u64 address) const {
    const auto after = std::ranges::upper_bound(armCode_, address, {}, &ArmCode::begin);
    return after != armCode_.begin() && address < after[-1].end ? std::optional{after[-1].isThumb}
                                                                : std::nullopt;
}

void Symbols::ElfFile::openDwarf() {
    if (std::exchange(hasOpenedDwarf_, true)) {
        return;
    }
    dwarf_ = dwarf_begin_elf(elf_, DWARF_C_READ, nullptr);
    exceptionFrames_ = dwarf_getcfi_elf(elf_);
    Dwarf_Die die;
    for (Dwarf_CU* unit = nullptr;
         dwarf_get_units(dwarf_, unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
        units_.push_back(dwarf_dieoffset(&die));
        Dwarf_Addr base = 0;
        Dwarf_Addr begin = 0;
        Dwarf_Addr end = 0;
        for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &begin, &end)) > 0;) {
            ranges_.push_back({begin, end, units_.back()});
        }
    }
    std::ranges::sort(ranges_, {}, &UnitRange::begin);
}

// The ELF class would not tell: 64-bit kernels are often converted to 32-bit files for Multiboot.
std::optional<unsigned> Symbols::ElfFile::addressBits() {
    openDwarf();
    std::optional<unsigned> widest;
    for (const u64 offset : units_) {
        Dwarf_Die unit;
        if (u8 bytes = 0;
            dwarf_diecu(dwarf_offdie(dwarf_, offset, &unit), &unit, &bytes, nullptr) != nullptr) {
            widest = std::max(widest.value_or(0), 8U * bytes);
        }
    }
    return widest;
}

std::optional<SourceLine> Symbols::ElfFile::lineOf(u64 address) {
    openDwarf();
    const auto after = std::ranges::upper_bound(ranges_, address, {}, &UnitRange::begin);
    Dwarf_Die unit;
    if (after == ranges_.begin() || address >= after[-1].end ||
        dwarf_offdie(dwarf_, after[-1].dieOffset, &unit) == nullptr) {
        return std::nullopt;
    }
    Dwarf_Line* line = dwarf_getsrc_die(&unit, address);
    const char* file = dwarf_linesrc(line, nullptr, nullptr);
    int number = 0;
    if (file == nullptr || dwarf_lineno(line, &number) != 0) {
        return std::nullopt;
    }
    Dwarf_Attribute attribute;
    const char* folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
    return SourceLine{std::filesystem::path{folder != nullptr ? folder : ""} / file,
                      static_cast<unsigned>(number)};
}

std::optional<u64> Symbols::ElfFile::addressOf(const SourceLine& wanted) {
    openDwarf();
    std::optional<std::pair<int, u64>> best;
    for (const u64 offset : units_) {
        Dwarf_Die unit;
        Dwarf_Lines* lines = nullptr;
        std::size_t count = 0;
        if (dwarf_getsrclines(dwarf_offdie(dwarf_, offset, &unit), &lines, &count) != 0) {
            continue;
        }
        for (std::size_t index = 0; index < count; ++index) {
            Dwarf_Line* line = dwarf_onesrcline(lines, index);
            std::pair<int, u64> found;
            bool isEnd = false;
            bool isStatement = false;  // Optimised code also has parts of a line that were moved elsewhere.
            dwarf_linebeginstatement(line, &isStatement);
            dwarf_lineno(line, &found.first);
            dwarf_lineaddr(line, &found.second);
            dwarf_lineendsequence(line, &isEnd);
            if (isStatement && !isEnd && std::cmp_greater_equal(found.first, wanted.line) &&
                (!best || found < *best) &&
                (isFile(dwarf_linesrc(line, nullptr, nullptr), wanted.file) ||
                 (std::cmp_equal(found.first, wanted.line) && lineOf(found.second) == wanted))) {
                best = found;
            }
        }
    }
    return best ? std::optional{best->second} : std::nullopt;
}

std::optional<Symbols::Frame> Symbols::ElfFile::unwind(u64 address, const Frame& frame, const Stack& stack) {
    openDwarf();
    Dwarf_Frame* rules = nullptr;
    if (dwarf_cfi_addrframe(exceptionFrames_, address, &rules) != 0 &&
        dwarf_cfi_addrframe(dwarf_getcfi(dwarf_), address, &rules) != 0) {
        return std::nullopt;
    }
    const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> owner{rules, std::free};
    Dwarf_Op* ops = nullptr;
    std::size_t count = 0;
    const std::optional<u64> cfa =
        dwarf_frame_cfa(rules, &ops, &count) == 0 ? evaluate({ops, count}, frame, 0) : std::nullopt;
    if (!cfa) {
        return std::nullopt;
    }
    Frame caller{
        recover(rules, dwarf_frame_info(rules, nullptr, nullptr, nullptr), frame, *cfa, stack).value_or(0)};
    for (unsigned number = 0; number < frame.registers.size(); ++number) {
        caller.registers.push_back(number == stack.pointer ? cfa
                                                           : recover(rules, number, frame, *cfa, stack));
    }
    return caller;
}

}  // namespace glassbox::emu
