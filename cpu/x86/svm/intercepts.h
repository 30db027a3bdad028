#pragma once

#include "cpu/x86/translator.h"

namespace glassbox::x86 {
class X86Cpu;
}

// AMD APM vol. 2, 15.9 to 15.11: the instructions that end a guest's run.
namespace glassbox::x86::svm {

// For a guest's instruction, before its row. It covers all but the two below and those of SVM itself.
void checkIntercepts(Translator& t);
// After the check of the guest's own I/O bitmap.
void checkPortIntercept(Translator& t, Value port, Type size);
// For a helper. It throws a Fault.
void exitIfIntercepted(const X86Cpu& cpu, ExitCode code, unsigned length);

}  // namespace glassbox::x86::svm
