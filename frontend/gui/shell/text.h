#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <vector>

#include "ir/integers.h"

namespace glassbox::gui {

std::string_view trimmed(std::string_view text);
// The pieces that are not empty.
std::vector<std::string> split(std::string_view text, std::string_view separators);
// Without their endings or a byte order mark.
std::vector<std::string> linesOf(std::string_view text);
// Nothing unless it is a regular file of at most that size.
std::optional<std::vector<std::string>> readLines(const std::string& path, std::size_t mostBytes);
// Breaks at spaces where it can.
std::vector<std::string> wrapped(std::string_view text, std::size_t columns);

// At least eight digits, in fours.
std::string addressText(u64 address);
// "1,234,567"
std::string countText(u64 count);

template <typename Number>
std::optional<Number> parseWhole(std::string_view text, auto... base) {
    Number value{};
    const std::from_chars_result result =
        std::from_chars(text.data(), text.data() + text.size(), value, base...);
    return result.ec == std::errc{} && result.ptr == text.data() + text.size() ? std::optional(value)
                                                                               : std::nullopt;
}

}  // namespace glassbox::gui
