#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "frontend/cli/commands.h"
#include "ir/integers.h"
#include "ir/passes/pass_set.h"

namespace glassbox::cli {

// One row of a command's flag table, which serves both parsing and --help.
struct Flag {
    std::string_view name;   // As --help shows it. One dash or two are both accepted.
    std::string_view value;  // What the value looks like; empty if the flag takes none.
    std::string_view help;
    // Throws InputError with the cause alone. The parser puts the flag and its value in front.
    std::function<void(std::string_view value)> apply;
    std::string_view alias;
};

// Applies the flags from left to right, and returns the other arguments.
std::vector<std::string_view> parseFlags(Arguments arguments, std::span<const Flag> flags);
void printHelp(std::string_view usage, std::span<const Flag> flags);

// Decimal, or hex after 0x.
u64 parseCount(std::string_view text);
// As in QEMU: a number, perhaps with a fraction, and B, K, M, G or T. With no suffix it counts MiB.
u64 parseSize(std::string_view text);
// Seconds, perhaps with a fraction.
std::chrono::nanoseconds parseDuration(std::string_view text);

// Names with commas between them, or "none".
std::vector<ir::NamedPass> parsePasses(std::string_view list);

// QEMU's "first,key=value,...", in which ",," stands for a comma.
struct Property {
    std::string key;
    std::string value;

    std::string text() const { return key.empty() ? value : key + "=" + value; }
    // Whether the value is `yes`. Throws InputError if it is neither.
    bool choose(std::string_view yes, std::string_view no) const;
    [[noreturn]] void refuse() const;
};
// An item without a key gets `impliedKey`.
std::vector<Property> parseProperties(std::string_view text, std::string_view impliedKey);

}  // namespace glassbox::cli
