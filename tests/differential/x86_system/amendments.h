#pragma once

#include "tests/differential/x86_system/dispute.h"

// What the rules change in Bochs's outcome.
namespace glassbox::x86::system_fuzz {

template <typename Value>
void takeBits(Value& theirs, Value ours, u64 bits) {
    theirs ^= (theirs ^ ours) & bits;
}

void acceptResumeFlag(const Dispute& d, bool ours);
void acceptIdleBreakpoints(const Dispute& d);
void acceptNextBreakpoint(const Dispute& d);
void acceptEarlyMarks(const Dispute& d);
void acceptShortPointers(const Dispute& d);
void acceptHighStackPointer(const Dispute& d);
void acceptSyscallStack(const Dispute& d);
void acceptSysretStack(const Dispute& d);
void acceptHalfSwitch(const Dispute& d);
void acceptUnloadedSegments(const Dispute& d);
void acceptFaultInFrame(const Dispute& d);
void acceptStackErrorCode(const Dispute& d);
void acceptPageMarks(const Dispute& d);
void acceptDirtyMarks(const Dispute& d);
void acceptSystemLBit(const Dispute& d);
void acceptRealCs(const Dispute& d);
void acceptHalfStored(const Dispute& d);

}  // namespace glassbox::x86::system_fuzz
