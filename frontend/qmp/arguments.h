#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "emu/base/input_error.h"
#include "ir/integers.h"

namespace glassbox::frontend::qmp {

using Json = nlohmann::json;

// Any other InputError is a GenericError.
struct ClassedError : emu::InputError {
    ClassedError(std::string errorClass, const std::string& cause)
        : InputError(cause), kind(std::move(errorClass)) {}

    std::string kind;
};

// The members of an object. Whatever is missing, unknown or of the wrong type is an InputError.
class Arguments {
public:
    // `names` has spaces between them, and `path` is that of the object, for messages.
    Arguments(const Json& object, std::string_view names, std::string path = "");

    bool has(const std::string& name) const { return object_.contains(name); }
    std::string text(const std::string& name) const;
    // One of these words.
    std::string choice(const std::string& name, std::string_view words) const;
    i64 number(const std::string& name) const;
    bool flag(const std::string& name) const;
    bool isOn(const std::string& name) const { return has(name) && flag(name); }
    const Json& list(const std::string& name) const;
    Arguments object(const std::string& name, std::string_view names) const;

private:
    const Json& member(const std::string& name) const;
    const Json& require(const std::string& name, bool (Json::*isRight)() const, std::string_view type) const;

    const Json& object_;
    const std::string path_;
};

}  // namespace glassbox::frontend::qmp
