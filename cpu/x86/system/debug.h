#pragma once

#include "ir/context.h"

// Intel SDM vol. 3, chapter 18: the debug registers.
namespace glassbox::x86 {

class X86Cpu;
struct State;

// The values of the R/W fields of DR7.
enum class Watch : u8 { Execute, Write, Port, ReadOrWrite };

// The enabled breakpoints of that kind which the range touches, as bits of DR6.
u64 breakpointsHit(const State& state, Watch kind, u64 address, u64 bytes);
// Notes the data breakpoints that an access hits, for a trap after the instruction.
void watchData(X86Cpu& cpu, u64 address, u64 bytes, bool write);
// Sets DR6 and DR7 as the handler of a #DB finds them.
void reportDebugException(State& state, u64 causes);

namespace helper {
extern const ir::Helper kWatchData;
// (condition): a repeated string instruction does not hit its own breakpoint again.
extern const ir::Helper kSetResumeFlagIf;
}  // namespace helper

}  // namespace glassbox::x86
