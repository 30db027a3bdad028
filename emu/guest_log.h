#pragma once

#include <functional>
#include <string_view>

#include <fmt/core.h>

namespace glassbox::emu {

// Where a guest's wrong use of a port or a register is noted. It goes nowhere until someone listens.
class GuestLog {
public:
    void listen(std::function<void(std::string_view)> listener) { listener_ = std::move(listener); }

    template <typename... Arguments>
    void error(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
        if (listener_) {
            listener_(fmt::format(format, std::forward<Arguments>(arguments)...));
        }
    }

private:
    std::function<void(std::string_view)> listener_;
};

}  // namespace glassbox::emu
