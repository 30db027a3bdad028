#pragma once

#include "cpu/x86/translator.h"

namespace glassbox::x86 {

struct FarPointer {
    Value offset;
    Value selector;
};

// An operand that is in memory or in the instruction.
FarPointer readFarPointer(Translator& t, unsigned index);

void jumpFar(Translator& t);
void callFar(Translator& t);
void returnFar(Translator& t);
void returnFromInterrupt(Translator& t);

}  // namespace glassbox::x86
