#include "emu/debug/memory_dump.h"

#include <fmt/core.h>

#include <charconv>

#include "emu/base/input_error.h"
#include "emu/debug/code_view.h"
#include "emu/debug/expression.h"
#include "emu/debug/views.h"

namespace glassbox::emu {

namespace {

constexpr unsigned kMostItems = 1 << 16;

struct Format {
    unsigned count = 1, bytes = 4;
    char letter = 'x';
};

Format parseFormat(std::string_view text) {
    constexpr std::string_view kSizes = "bhwg", kLetters = "xduoci";
    Format format;
    const char* const end = text.data() + text.size();
    const auto [letters, error] = std::from_chars(text.data(), end, format.count);
    if (error == std::errc::result_out_of_range || format.count > kMostItems) {
        throw InputError(fmt::format("the count is at most {}", kMostItems));
    }
    for (const char letter : std::string_view{letters, end}) {
        if (const std::size_t size = kSizes.find(letter); size != std::string_view::npos) {
            format.bytes = 1 << size;
        } else if (kLetters.find(letter) != std::string_view::npos) {
            format.letter = letter;
        } else {
            throw InputError("expected a format such as /8xw: a count, one of xduoci, and one of bhwg");
        }
    }
    format.bytes = format.letter == 'c' ? 1 : format.bytes;
    return format;
}

std::string itemText(const Format& format, u64 value) {
    switch (format.letter) {
        case 'x': return fmt::format("0x{:0{}x}", value, 2 * format.bytes);
        case 'd': return fmt::format("{}", signExtend(value, 8 * format.bytes));
        case 'u': return fmt::format("{}", value);
        case 'o': return fmt::format("{:#o}", value);
        default:
            return value >= ' ' && value <= '~' ? fmt::format("'{}'", static_cast<char>(value))
                                                : fmt::format("'\\x{:02x}'", value);
    }
}

}  // namespace

std::string dumpMemory(Machine& machine, const Symbols& symbols, MemoryView::Space space,
                       std::string_view argument) {
    const std::size_t formatEnd =
        argument.starts_with('/') ? std::min(argument.find(' '), argument.size()) : 0;
    const Format format = formatEnd == 0 ? Format{} : parseFormat(argument.substr(1, formatEnd - 1));
    const u64 start = Expression{argument.substr(formatEnd), machine, symbols}.evaluate();
    const MemoryView memory{machine.bus(), machine.cpu().inspector(), space};
    std::string text;
    if (format.letter == 'i') {
        if (space == MemoryView::Space::Physical && machine.cpu().inspector().translate(start) != start) {
            throw InputError("code is read at its virtual address; use x");
        }
        for (const GuestLine& line : disassemble(machine, symbols, start, format.count)) {
            text += instructionText(machine, symbols, line.location) + "\n";
        }
        return text;
    }
    const unsigned perLine = format.bytes == 1 ? 8 : 16 / format.bytes;
    for (unsigned index = 0; index < format.count; ++index) {
        const u64 address = start + u64{index} * format.bytes;
        text += index % perLine == 0 ? fmt::format("{}{:016x}:", index == 0 ? "" : "\n", address) : "";
        const std::optional<u64> value = memory.readWord(address, format.bytes);
        if (!value) {
            return text + " Cannot access memory\n";
        }
        text += " " + itemText(format, *value);
    }
    return text + "\n";
}

}  // namespace glassbox::emu
