#pragma once

#include <Zydis/Mnemonic.h>

#include <span>
#include <vector>

namespace glassbox::x86 {

class Translator;

// Zydis has decoded the operands, and the model has the instruction's ISA set; a row names the meaning.
struct Row {
    ZydisMnemonic mnemonic;
    void (*translate)(Translator&);
};

using Rows = std::span<const Row>;

// No mnemonic has two rows. One with none raises #UD.
std::vector<Rows> simdTables();

}  // namespace glassbox::x86
