#pragma once

#include <span>
#include <string>
#include <vector>

#include "ir/integers.h"

namespace glassbox::gui {

// libvterm 0.1 trusts its input: too many parameters overrun an array, and a repeat can loop for ever. This
// lets through only whole sequences that are within its limits, and drops strings such as window titles.
class EscapeFilter {
public:
    // A piece ends after each sequence.
    std::vector<std::string> pass(std::span<const u8> bytes);

private:
    enum class State : u8 { Text, Escape, Control, String };

    void take(u8 byte, std::string& out);
    void takeText(u8 byte, std::string& out);
    void finishControl(std::string& out) const;

    State state_ = State::Text;
    std::string pending_;  // The sequence or UTF-8 character so far.
    std::string lastLetter_;
};

}  // namespace glassbox::gui
