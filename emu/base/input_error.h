#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace glassbox::emu {

// Bad usage or bad input. The message is one line that names the cause.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// Text from a user, in quotes and with control characters escaped, so that a message stays one line.
std::string quote(std::string_view text);

}  // namespace glassbox::emu
