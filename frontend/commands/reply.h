#pragma once

#include <string>
#include <variant>
#include <vector>

#include "emu/base/table.h"
#include "ir/integers.h"

namespace glassbox::frontend {

// Named values. A program can take them as they are, and people see them in the layout.
struct Record {
    struct Field {
        const char* name;
        std::variant<u64, bool, std::string> value;
    };

    // An fmt format that names the fields, with its newlines. Text from a user or a guest belongs in a field.
    std::string layout;
    std::vector<Field> fields;
};

// What a command answers, in parts.
using Reply = std::vector<std::variant<Record, emu::Table>>;

Record sentence(std::string text);
Reply& operator+=(Reply& reply, const Reply& more);
std::string textOf(const Reply& reply);

}  // namespace glassbox::frontend
