#pragma once

#include <optional>
#include <string>

#include "ir/integers.h"

namespace glassbox::frontend::qmp {

// Finds where each message ends in a stream of JSON, which need have no newlines.
class Splitter {
public:
    static constexpr std::size_t kMostBytes = 1 << 20, kMostDepth = 64;

    struct Message {
        std::string text;   // Strings that stood in single quotes, which QMP allows, now have double ones.
        std::string error;  // If that is not empty, there is no text.
    };

    // Empty until the last byte of a message.
    std::optional<Message> take(u8 byte);

private:
    void takeInString(char letter);
    Message finish();

    Message message_;
    std::size_t depth_ = 0;
    char quote_ = 0;
    bool isEscaped_ = false;
};

}  // namespace glassbox::frontend::qmp
