#pragma once

#include <cstdio>
#include <optional>

#include "frontend/base/flags.h"

namespace glassbox::frontend {

std::vector<std::string> splitAtSpaces(std::string_view words);
// For a value that goes into a list of properties.
std::string escapeCommas(std::string_view text);

// Whether the whole text fits the format, which ends in %n.
bool scans(const std::string& text, const char* format, auto*... fields) {
    int length = -1;
    return std::sscanf(text.c_str(), format, fields..., &length) == sizeof...(fields) &&
           length == std::ssize(text);
}

// QEMU's "first,key=value,...", in which ",," stands for a comma.
struct Property {
    std::string key;
    std::string value;

    std::string text() const { return key.empty() ? value : key + "=" + value; }
    // Whether the value is `yes`. Throws InputError if it is neither.
    bool choose(std::string_view yes, std::string_view no) const;
    // Takes QEMU's other words for on and off too.
    bool isOn() const;
    [[noreturn]] void refuse() const;
};
// An item without a key gets `impliedKey`.
std::vector<Property> parseProperties(std::string_view text, std::string_view impliedKey);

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

}  // namespace glassbox::frontend
