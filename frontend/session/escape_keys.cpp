#include "frontend/session/escape_keys.h"

#include <utility>

namespace glassbox::frontend {

namespace {

constexpr u8 kControlA = 0x01, kControlC = 0x03, kControlU = 0x15, kEscape = 0x1b, kDelete = 0x7f;
constexpr std::size_t kLongestLine = 1024;
constexpr std::string_view kHelp =
    "\n"
    "C-a h    print this help\n"
    "C-a x    exit the emulator\n"
    "C-a c    switch between the guest and the monitor\n"
    "C-a C-a  send C-a to the guest\n";

}  // namespace

EscapeKeys::EscapeKeys(emu::CharSink& output, Monitor& monitor, bool hasEscapes, bool startsAtPrompt)
    : output_(output), monitor_(monitor), hasEscapes_(hasEscapes), isAtPrompt_(startsAtPrompt) {}

void EscapeKeys::greet() {
    line_.clear();
    lastKey_ = 0;
    isEscaped_ = isInSequence_ = false;
    Monitor::print(output_, isAtPrompt_ ? Monitor::kPrompt : "");
}

void EscapeKeys::operator()(std::vector<u8>& input) {
    for (const u8 key : std::exchange(input, {})) {
        if (hasEscapes_ && takeEscape(key)) {
            continue;
        }
        if (isAtPrompt_) {
            edit(key);
        } else {
            input.push_back(key);
        }
    }
}

bool EscapeKeys::takeEscape(u8 key) {
    if (!std::exchange(isEscaped_, false)) {
        isEscaped_ = key == kControlA;
        return isEscaped_;
    }
    if (key == 'x') {
        monitor_.shell().quit("terminated by Ctrl-A x");
    } else if (key == 'h' || key == '?') {
        Monitor::print(output_, kHelp);
    } else if (key == 'c' && monitor_.isServed()) {
        isAtPrompt_ = !isAtPrompt_;
        Monitor::print(output_, isAtPrompt_ ? "\n" + std::string(Monitor::kPrompt) + line_ : "\n");
    }
    return key != kControlA;
}

void EscapeKeys::edit(u8 key) {
    const u8 previous = std::exchange(lastKey_, key);
    const auto erase = [this](std::size_t count) {
        for (; count != 0 && !line_.empty(); --count) {
            line_.pop_back();
            Monitor::print(output_, "\b \b");
        }
    };
    if (key == kEscape || isInSequence_) {
        isInSequence_ = key == kEscape || previous == kEscape || key < '@';
        if (!isInSequence_ && key == 'A') {  // Up
            erase(kLongestLine);
            Monitor::print(output_, line_ = lastLine_);
        }
    } else if (key == '\r' || (key == '\n' && previous != '\r')) {
        Monitor::print(output_, "\n");
        lastLine_ = line_.empty() ? lastLine_ : line_;
        monitor_.enter(std::exchange(line_, {}), output_);
    } else if (key == '\b' || key == kDelete || key == kControlU || key == kControlC) {
        erase(key == '\b' || key == kDelete ? 1 : kLongestLine);
    } else if (key >= ' ' && line_.size() < kLongestLine) {
        line_ += static_cast<char>(key);
        output_.put(key);
    }
}

}  // namespace glassbox::frontend
