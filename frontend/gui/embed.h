#pragma once

#include <string_view>

// Defines the function NAME, which gives the contents of a file that glassbox_embed() has linked in. FILE is
// the file's name, with an underscore for each dot.
#define GLASSBOX_EMBEDDED(NAME, FILE)                                       \
    extern "C" const char _binary_##FILE##_start[], _binary_##FILE##_end[]; \
    static std::string_view NAME() { return {_binary_##FILE##_start, _binary_##FILE##_end}; }
