#pragma once

#include <stdexcept>

namespace glassbox::emu {

// Bad usage or bad input. The message is one line that names the cause.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace glassbox::emu
