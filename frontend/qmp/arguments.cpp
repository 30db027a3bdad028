#include "frontend/qmp/arguments.h"

#include <fmt/core.h>

#include "frontend/base/property_list.h"

namespace glassbox::frontend::qmp {

using emu::InputError;

Arguments::Arguments(const Json& object, std::string_view names, std::string path)
    : object_(object), path_(std::move(path)) {
    if (!object.is_object()) {
        throw InputError(fmt::format("Invalid parameter type for '{}', expected: object",
                                     path_.empty() ? "arguments" : path_.substr(0, path_.size() - 1)));
    }
    const std::vector<std::string> known = splitAtSpaces(names);
    for (const auto& [name, value] : object.items()) {
        if (std::ranges::count(known, name) == 0) {
            throw InputError(fmt::format("Parameter '{}{}' is unexpected", path_, name));
        }
    }
}

const Json& Arguments::member(const std::string& name) const {
    return has(name) ? object_[name]
                     : throw InputError(fmt::format("Parameter '{}{}' is missing", path_, name));
}

const Json& Arguments::require(const std::string& name, bool (Json::*isRight)() const,
                               std::string_view type) const {
    if (!(member(name).*isRight)()) {
        throw InputError(fmt::format("Invalid parameter type for '{}{}', expected: {}", path_, name, type));
    }
    return member(name);
}

std::string Arguments::text(const std::string& name) const {
    std::string found = require(name, &Json::is_string, "string");
    if (found.find('\0') != std::string::npos) {
        throw InputError(fmt::format("Parameter '{}{}' has a NUL in it", path_, name));
    }
    return found;
}

std::string Arguments::choice(const std::string& name, std::string_view words) const {
    std::string word = text(name);
    if (std::ranges::count(splitAtSpaces(words), word) == 0) {
        throw InputError(
            fmt::format("Parameter '{}{}' does not accept value '{}', only: {}", path_, name, word, words));
    }
    return word;
}

i64 Arguments::number(const std::string& name) const {
    return require(name, &Json::is_number_integer, "integer");
}
bool Arguments::flag(const std::string& name) const { return require(name, &Json::is_boolean, "boolean"); }
const Json& Arguments::list(const std::string& name) const { return require(name, &Json::is_array, "array"); }

Arguments Arguments::object(const std::string& name, std::string_view names) const {
    return {member(name), names, path_ + name + "."};
}

}  // namespace glassbox::frontend::qmp
