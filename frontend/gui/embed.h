#pragma once

#include <string_view>

// Defines the function NAME, which gives the contents that the file at PATH had when this was compiled.
#define GLASSBOX_EMBED(NAME, PATH)                                                                 \
    asm(".pushsection .rodata\n" #NAME "Start: .incbin \"" PATH "\"\n" #NAME "End:\n.popsection"); \
    extern "C" [[gnu::visibility("hidden")]] const char NAME##Start[], NAME##End[];                \
    static std::string_view NAME() { return {NAME##Start, NAME##End}; }
