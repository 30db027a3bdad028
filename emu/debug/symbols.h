#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/integers.h"

namespace glassbox::emu {

class File;

struct SourceLine {
    std::string file;
    unsigned line;

    bool operator==(const SourceLine&) const = default;
};

// The names and source lines of guest addresses.
class Symbols {
public:
    struct Symbol {
        u64 address;
        u64 bytes;  // 0 if it is not known.
        std::string name;
    };
    // One frame's registers by DWARF's numbers, as far as they are known.
    struct Frame {
        u64 pc = 0;
        std::vector<std::optional<u64>> registers;
    };
    struct Stack {
        unsigned pointer;  // Its register.
        std::function<std::optional<u64>(u64 address)> read;
    };

    Symbols();
    ~Symbols();

    // Adds an ELF file or a System.map. Throws InputError, and has then added nothing.
    void load(const std::string& path);
    // The same, but a file that is not ELF is passed over.
    void loadIfElf(const std::string& path, const File& file);

    // In order of address.
    const std::vector<Symbol>& all() const { return symbols_; }
    std::optional<u64> addressOf(std::string_view name) const;
    const Symbol* containing(u64 address) const;
    // "name", "name+0x12", or nothing.
    std::string nameOf(u64 address) const;
    // Whether the code there is Thumb, if a 32-bit Arm file's mapping symbols tell.
    std::optional<bool> isThumb(u64 address) const;
    // How wide an address is in the first file that has DWARF.
    std::optional<unsigned> addressBits() const;
    std::optional<SourceLine> lineOf(u64 address) const;
    // The first code of that line, or of the next that has some. `file` may leave out its folders.
    std::optional<u64> addressOf(const SourceLine& line) const;
    // The caller's frame, by the call frame information for `address`. Its pc is 0 if there is no caller.
    std::optional<Frame> unwind(u64 address, const Frame& frame, const Stack& stack) const;

private:
    class ElfFile;
    void add(std::vector<Symbol> symbols);
    void add(std::unique_ptr<ElfFile> file);
    template <typename Ask>
    auto firstAnswer(Ask ask) const;

    std::vector<Symbol> symbols_;
    std::vector<std::unique_ptr<ElfFile>> files_;
};

// Gives the symbols when they are first needed, since reading a kernel's takes time and most runs need none.
using SymbolSource = std::function<Symbols&()>;

}  // namespace glassbox::emu
