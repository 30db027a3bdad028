#pragma once

#include "emu/debug/symbols.h"
#include "emu/host/file.h"

struct Elf;
struct Dwarf;
struct Dwarf_CFI_s;

namespace glassbox::emu {

// The symbols and the DWARF of one ELF file. Damaged DWARF counts as none.
class Symbols::ElfFile {
public:
    explicit ElfFile(std::unique_ptr<File> file);
    ElfFile(const ElfFile&) = delete;
    ElfFile& operator=(const ElfFile&) = delete;
    ~ElfFile();

    // Throws InputError.
    std::vector<Symbol> readSymbols();
    std::optional<bool> isThumb(u64 address) const;
    std::optional<unsigned> addressBits();
    std::optional<SourceLine> lineOf(u64 address);
    std::optional<u64> addressOf(const SourceLine& line);
    std::optional<Frame> unwind(u64 address, const Frame& frame, const Stack& stack);

private:
    struct UnitRange {
        u64 begin, end, dieOffset;
    };

    // From a mapping symbol, $a or $t, to the next or the end of its section.
    struct ArmCode {
        u64 begin, end;
        bool isThumb;
    };

    // A kernel's takes a while, so it waits until it is needed.
    void openDwarf();

    std::unique_ptr<File> file_;
    Elf* elf_ = nullptr;
    bool hasOpenedDwarf_ = false;
    Dwarf* dwarf_ = nullptr;
    Dwarf_CFI_s* exceptionFrames_ = nullptr;
    std::vector<UnitRange> ranges_;
    std::vector<u64> units_;
    std::vector<ArmCode> armCode_;
};

}  // namespace glassbox::emu
