#pragma once

#include "cpu/x86/row.h"

namespace glassbox::x86 {

// A row serves its MMX and SSE forms, and also the mnemonic that has a V in front.
Rows floatControlRows();
Rows imageRows();
Rows xsaveRows();
Rows shaRows();
Rows sse4aRows();
Rows vectorMoveRows();
Rows shuffleRows();
Rows integerRows();
Rows textRows();
Rows floatRows();
Rows x87MoveRows();
Rows x87ArithmeticRows();
// The sixty FMA mnemonics, which the opcode tells apart.
void translateFused(Translator& t);

template <bool (*kAdmit)(Translator&), auto kTranslate, auto... kArguments>
void ifAdmitted(Translator& t) {
    if (kAdmit(t)) {
        kTranslate(t, kArguments...);
    }
}

}  // namespace glassbox::x86
