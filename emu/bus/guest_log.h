#pragma once

#include <functional>
#include <string_view>

#include <fmt/core.h>

namespace glassbox::emu {

// Where a guest's wrong use of a port or a register is noted, and its use of what hardware has but Glassbox
// lacks. It goes nowhere until someone listens.
class GuestLog {
public:
    enum class Topic : unsigned char { Error, Unimplemented };
    using Listener = std::function<void(Topic, std::string_view)>;

    void listen(Listener listener) { listener_ = std::move(listener); }

    template <typename... Arguments>
    void note(Topic topic, fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
        if (listener_) {
            listener_(topic, fmt::format(format, std::forward<Arguments>(arguments)...));
        }
    }
    template <typename... Arguments>
    void error(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
        note(Topic::Error, format, std::forward<Arguments>(arguments)...);
    }
    template <typename... Arguments>
    void unimplemented(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
        note(Topic::Unimplemented, format, std::forward<Arguments>(arguments)...);
    }

private:
    Listener listener_;
};

}  // namespace glassbox::emu
