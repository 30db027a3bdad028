#pragma once

#include "cpu/x86/translator.h"

// The forms of MOV, PUSH and POP that name a system register.
namespace glassbox::x86 {

void moveFromSegment(Translator& t);
void moveToSegment(Translator& t);
void pushSegment(Translator& t);
void popSegment(Translator& t);
void moveFromControlRegister(Translator& t);
void moveToControlRegister(Translator& t);
void moveFromDebugRegister(Translator& t);
void moveToDebugRegister(Translator& t);

}  // namespace glassbox::x86
