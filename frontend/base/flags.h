#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "frontend/base/program.h"
#include "ir/integers.h"
#include "ir/passes/pass_set.h"

namespace glassbox::frontend {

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
// `; did you mean "NAME"?` for the name that is nearest to the word, or nothing if none is near.
std::string suggestion(std::string_view word, std::span<const std::string> names);

// Decimal, or hex after 0x.
u64 parseCount(std::string_view text);
// As in QEMU: a number, perhaps with a fraction, and B, K, M, G or T. With no suffix it counts MiB.
u64 parseSize(std::string_view text);
// Seconds, perhaps with a fraction.
std::chrono::nanoseconds parseDuration(std::string_view text);

// Names with commas between them, or "none".
std::vector<ir::NamedPass> parsePasses(std::string_view list);

}  // namespace glassbox::frontend
