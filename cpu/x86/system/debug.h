#pragma once

#include "cpu/x86/mode.h"
#include "ir/builder.h"
#include "ir/context.h"

// Intel SDM vol. 3, chapter 18: the debug registers.
namespace glassbox::x86 {

class Translator;
class X86Cpu;
struct State;

// The values of the R/W fields of DR7.
enum class Watch : u8 { Execute, Write, Port, ReadOrWrite };

// The enabled breakpoints of that kind which the range touches, as bits of DR6.
u64 breakpointsHit(const State& state, Watch kind, u64 address, u64 bytes);
// Notes the data breakpoints that an access hits, for a trap after the instruction.
void watchLinear(X86Cpu& cpu, u64 address, u64 bytes, bool write);
// The same for an address that wraps as the running code's do.
void watchData(X86Cpu& cpu, u64 address, u64 bytes, bool write);
Mode withBreakpoints(Mode mode, u64 dr7);
// These come before an access, which may have a condition, and before all of an instruction.
void checkDataBreakpoints(Translator& t, ir::Value address, unsigned bytes, bool write, ir::Value condition);
void checkCodeBreakpoints(Translator& t);
// Sets DR6, DR7 and DEBUGCTL as the handler of a #DB finds them.
void reportDebugException(X86Cpu& cpu, u64 causes);
// For an instruction that branches only if `isTaken`: under DEBUGCTL.BTF, TF traps after no other.
void stepOnlyIfTaken(Translator& t, ir::Value isTaken);

namespace helper {
// (condition): what a model with errata has for State::isRepeating, and only while it debugs.
extern const ir::Helper kSetResumeFlagIf;
}  // namespace helper

}  // namespace glassbox::x86
