#include "frontend/qmp/splitter.h"

#include <fmt/core.h>

#include <cctype>
#include <utility>

namespace glassbox::frontend::qmp {

Splitter::Message Splitter::finish() { return std::exchange(*this, {}).message_; }

void Splitter::takeInString(char letter) {
    std::string& text = message_.text;
    if (std::exchange(isEscaped_, false)) {
        text += letter == '\'' ? "'" : std::string{'\\', letter};
    } else if (letter == '\\') {
        isEscaped_ = true;
    } else if (letter == quote_) {
        text += '"';
        quote_ = 0;
    } else {
        text += letter == '"' ? "\\\"" : std::string{letter};
    }
}

std::optional<Splitter::Message> Splitter::take(u8 byte) {
    // The specification has a client send such a byte to bring the parser into a known state.
    if (byte == UINT8_MAX || (byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r')) {
        finish();
        return Message{.error = fmt::format("JSON parse error, stray byte {:#04x}", byte)};
    }
    const char letter = static_cast<char>(byte);
    if (quote_ != 0) {
        takeInString(letter);
    } else if (depth_ == 0 && std::isspace(byte) != 0) {
        return message_.text.empty() && message_.error.empty() ? std::nullopt : std::optional{finish()};
    } else if (letter == '"' || letter == '\'') {
        quote_ = letter;
        message_.text += '"';
    } else {
        message_.text += letter;
        depth_ += letter == '{' || letter == '[' ? 1 : 0;
        if ((letter == '}' || letter == ']') && (depth_ == 0 || --depth_ == 0)) {
            return finish();
        }
    }
    if (message_.text.size() > kMostBytes || depth_ > kMostDepth) {
        message_ = {.error = fmt::format("a message may have {} bytes and {} levels at most", kMostBytes,
                                         kMostDepth)};
    }
    return std::nullopt;
}

}  // namespace glassbox::frontend::qmp
