#include "frontend/gui/guest/escape_filter.h"

#include <algorithm>
#include <bit>

// The syntax is that of ECMA-48, section 5.
namespace glassbox::gui {

namespace {

constexpr u8 kBell = 0x07, kCancel = 0x18, kSubstitute = 0x1a, kEscape = 0x1b, kDelete = 0x7f;
constexpr std::size_t kLongestSequence = 128, kLongestString = 4096;
constexpr std::ptrdiff_t kMostParameters = 16;
constexpr unsigned kLargestParameter = 9999;
constexpr std::string_view kReplacement = "\ufffd";

}  // namespace

std::vector<std::string> EscapeFilter::pass(std::span<const u8> bytes) {
    std::vector<std::string> pieces(1);
    for (const u8 byte : bytes) {
        const State before = state_;
        take(byte, pieces.back());
        if (state_ != before && !pieces.back().empty()) {
            pieces.emplace_back();
        }
    }
    return pieces;
}

void EscapeFilter::take(u8 byte, std::string& out) {
    const auto enter = [this](State state) {
        state_ = state;
        pending_.clear();
    };
    if (byte == kEscape || byte == kCancel || byte == kSubstitute) {
        return enter(byte == kEscape ? State::Escape : State::Text);
    }
    if (state_ == State::String) {
        pending_ += byte;
        if (byte == kBell || pending_.size() > kLongestString) {
            enter(State::Text);
        }
        return;
    }
    if (byte < ' ' || byte == kDelete) {
        out += byte;
        return;
    }
    if (state_ == State::Text) {
        return takeText(byte, out);
    }
    pending_ += byte;
    if (byte > kDelete || pending_.size() > kLongestSequence) {
        enter(State::Text);
    } else if (state_ == State::Control && byte >= '@') {
        finishControl(out);
        enter(State::Text);
    } else if (state_ == State::Escape && byte >= '0') {
        const bool setsLineSize = pending_[0] == '#';
        const bool opensString = std::string_view("P]X^_").find(byte) != std::string_view::npos;
        if (!opensString && byte != '[' && pending_.size() <= 2 && !setsLineSize) {
            out.append(1, kEscape).append(pending_);
        }
        enter(opensString ? State::String : byte == '[' ? State::Control : State::Text);
    }
}

void EscapeFilter::takeText(u8 byte, std::string& out) {
    const auto lengthOf = [](u8 first) { return first < 0x80 ? 1U : std::countl_one(first); };
    const bool continues = lengthOf(byte) == 1 && byte >= 0x80;
    if (continues == pending_.empty() || lengthOf(byte) > 4) {
        out += kReplacement;
        pending_.clear();
        if (byte >= 0x80 && (continues || lengthOf(byte) > 4)) {
            return;
        }
    }
    pending_ += byte;
    if (pending_.size() == lengthOf(pending_[0])) {
        const bool isControl = pending_ >= "\xc2\x80" && pending_ < "\xc2\xa0";  // These have a width of -1.
        lastLetter_ = isControl ? kReplacement : pending_;
        out += lastLetter_;
        pending_.clear();
    }
}

void EscapeFilter::finishControl(std::string& out) const {
    const auto separators =
        std::ranges::count_if(pending_, [](char byte) { return byte == ';' || byte == ':'; });
    unsigned number = 0, largest = 0;
    for (const char byte : pending_) {
        number = byte >= '0' && byte <= '9' ? std::min(number * 10 + (byte - '0'), kLargestParameter + 1) : 0;
        largest = std::max(largest, number);
    }
    if (separators >= kMostParameters || largest > kLargestParameter) {
        return;
    }
    constexpr unsigned kMostRepeats = 512;
    if (pending_.back() == 'b') {
        for (unsigned count = std::clamp(largest, 1U, kMostRepeats); count != 0; --count) {
            out += lastLetter_;
        }
    } else if (pending_ == "s" || pending_ == "u") {  // As in xterm, they save and restore the cursor.
        out.append(1, kEscape).append(pending_ == "s" ? "7" : "8");
    } else if (pending_.back() != 's') {  // Left and right margins are not kept within the screen.
        out.append("\x1b[").append(pending_);
    }
}

}  // namespace glassbox::gui
