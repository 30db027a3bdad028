#pragma once

#include <cstdlib>
#include <filesystem>

namespace glassbox::frontend {

// Our folder under that variable's, or else under `usual` in the user's home. Empty if neither is set. The
// XDG Base Directory Specification 0.8 has relative paths ignored.
inline std::filesystem::path userFolder(const char* xdgVariable, const char* usual) {
    for (const auto& [variable, folder] : {std::pair{xdgVariable, ""}, std::pair{"HOME", usual}}) {
        if (const char* value = std::getenv(variable); value != nullptr && value[0] == '/') {
            return std::filesystem::path(value) / folder / "glassbox";
        }
    }
    return {};
}

}  // namespace glassbox::frontend
