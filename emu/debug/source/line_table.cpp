#include "emu/debug/source/line_table.h"

#include <algorithm>

#include "emu/debug/source/names.h"
#include "emu/debug/source/runs.h"

namespace glassbox::emu {

LineTable::LineTable(const Die& unit) {
    Dwarf_Files* files = nullptr;
    Dwarf_Lines* lines = nullptr;
    std::size_t fileCount = 0;
    std::size_t lineCount = 0;
    if (dwarf_getsrcfiles(unit.raw(), &files, &fileCount) != 0 ||
        dwarf_getsrclines(unit.raw(), &lines, &lineCount) != 0) {
        return;
    }
    std::string folder{unit.string(DW_AT_comp_dir)};
    folder += folder.empty() || folder.ends_with('/') ? "" : "/";
    for (std::size_t index = 0; index < fileCount; ++index) {
        const char* name = dwarf_filesrc(files, index, nullptr, nullptr);
        files_.push_back(name == nullptr ? "" : printable(*name == '/' ? name : folder + name));
    }
    for (std::size_t index = 0; index < lineCount; ++index) {
        Dwarf_Line* line = dwarf_onesrcline(lines, index);
        Row row{};
        int number = 0;
        int column = 0;
        std::size_t file = 0;
        dwarf_lineaddr(line, &row.address);
        dwarf_lineno(line, &number);
        dwarf_linecol(line, &column);
        dwarf_line_file(line, &files, &file);
        dwarf_linebeginstatement(line, &row.isStatement);
        dwarf_lineprologueend(line, &row.endsPrologue);
        dwarf_lineendsequence(line, &row.isEnd);
        row.file = file;
        row.line = number;
        row.column = column;
        if (number > 0 || row.isEnd) {  // Code of line 0 counts with the line before it.
            const bool sharesAddress =
                !rows_.empty() && !rows_.back().isEnd && rows_.back().address == row.address;
            isOptimised_ |= sharesAddress && !row.isStatement && !row.isEnd;
            rows_.push_back(row);
        }
    }
}

std::span<const LineTable::Row> LineTable::rowsAt(u64 address) const {
    return runWithKey(rows_, address, &Row::address);
}

std::span<const LineTable::Row> LineTable::rowsFrom(u64 address) const {
    return {std::ranges::lower_bound(rows_, address, {}, &Row::address), rows_.end()};
}

// Of the rows at one address, the last statement is shown, as in gdb. Failing that, the last row is.
const LineTable::Row* LineTable::rowOf(u64 address) const {
    const auto after = std::ranges::upper_bound(rows_, address, {}, &Row::address);
    if (after == rows_.begin()) {
        return nullptr;
    }
    const Row* best = nullptr;
    for (const Row& row : rowsAt(after[-1].address)) {
        if (!row.isEnd && (best == nullptr || row.isStatement || !best->isStatement)) {
            best = &row;
        }
    }
    return best;
}

std::string_view LineTable::fileName(u64 file) const {
    return file < files_.size() ? files_[file] : std::string_view{};
}

bool isSameFile(std::string_view path, std::string_view typed) {
    return path == typed ||
           (path.ends_with(typed) && !typed.starts_with('/') && path[path.size() - typed.size() - 1] == '/');
}

}  // namespace glassbox::emu
