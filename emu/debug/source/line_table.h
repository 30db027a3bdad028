#pragma once

#include "emu/debug/source/die.h"
#include "emu/debug/symbols.h"

namespace glassbox::emu {

// The lines of one unit of compilation.
class LineTable {
public:
    struct Row {
        u64 address;
        unsigned file, line, column;
        bool isStatement, endsPrologue;
        bool isEnd;  // No code is at the address.
    };

    explicit LineTable(const Die& unit);

    // In order of address.
    std::span<const Row> rows() const { return rows_; }
    std::span<const Row> rowsAt(u64 address) const;
    std::span<const Row> rowsFrom(u64 address) const;
    // The one that a debugger shows there, or null.
    const Row* rowOf(u64 address) const;
    // A whole path, or nothing.
    std::string_view fileName(u64 file) const;
    SourceLine lineOf(const Row& row) const { return {std::string{fileName(row.file)}, row.line}; }
    // Only optimised code has a row that is no statement at the address of another.
    bool isOptimised() const { return isOptimised_; }

private:
    std::vector<std::string> files_;
    std::vector<Row> rows_;
    bool isOptimised_ = false;
};

// `typed` may leave out the outer folders.
bool isSameFile(std::string_view path, std::string_view typed);

}  // namespace glassbox::emu
