#pragma once

#include <memory>
#include <string_view>

namespace re2 {
class RE2;
}  // namespace re2

namespace glassbox::emu {

// A regular expression over bytes, in RE2's syntax. A search takes linear time and bounded memory.
class Pattern {
public:
    // Throws InputError with the cause alone.
    explicit Pattern(std::string_view source);

    // Whether a match lies within line[first, end). Anchors see the whole line.
    bool occursIn(std::string_view line, std::size_t first, std::size_t end) const;

private:
    std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace glassbox::emu
