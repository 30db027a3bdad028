#pragma once

#include <cstdio>
#include <optional>

#include "frontend/cli/flags.h"

namespace glassbox::cli {

// `; did you mean "NAME"?` for the name that is nearest to the word, or nothing if none is near.
std::string suggestion(std::string_view word, std::span<const std::string> names);
std::vector<std::string> splitAtSpaces(std::string_view words);
// For a value that goes into a list of properties.
std::string escapeCommas(std::string_view text);

// Whether the whole text fits the format, which ends in %n.
bool scans(const std::string& text, const char* format, auto*... fields) {
    int length = -1;
    return std::sscanf(text.c_str(), format, fields..., &length) == sizeof...(fields) &&
           length == std::ssize(text);
}

// The value of a flag such as -drive. Of a key that is given twice the last counts, and a key alone means
// KEY=on. Methods throw InputError with the cause alone.
class PropertyList {
public:
    // The first item may leave out `impliedKey`.
    explicit PropertyList(std::string_view text, std::string_view impliedKey = "");

    // Refuses any key but these, which have spaces between them.
    void allowOnly(std::string_view keys) const;

    std::optional<std::string> text(std::string_view key) const;
    // Each value of a key that may be repeated.
    std::vector<std::string> all(std::string_view key) const;
    std::string required(std::string_view key) const;
    std::optional<bool> isOn(std::string_view key) const;
    std::optional<u32> number(std::string_view key) const;
    // Which of the words the value is, counted from 0.
    std::optional<unsigned> choice(std::string_view key, std::string_view words) const;

private:
    std::vector<Property> items_;
};

}  // namespace glassbox::cli
