#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace glassbox::gui {

// What the window remembers: lines of "NAME = VALUE". A line that makes no sense is passed over, and names
// that this release does not know are kept.
class Settings {
public:
    Settings();

    std::string text(const std::string& name) const;
    // `fallback` unless there is a number within the bounds.
    float number(const std::string& name, float fallback, float least, float most) const;
    void set(const std::string& name, std::string value) { values_[name] = std::move(value); }
    void set(const std::string& name, float value);
    // Throws std::system_error.
    void save() const;

private:
    std::filesystem::path path_;  // Empty for a user with no home.
    std::map<std::string, std::string> values_;
};

}  // namespace glassbox::gui
