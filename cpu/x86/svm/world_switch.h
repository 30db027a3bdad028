#pragma once

#include "cpu/x86/x86_cpu.h"

// AMD APM vol. 2, 15.5 and 15.6: into a guest and out again. `address` is that of a VMCB.
namespace glassbox::x86::svm {

// VMRUN, after the checks of the instruction itself. Returns the linear address to go on at.
u64 enterGuest(X86Cpu& cpu, u64 address, unsigned length);

// Where the guest stands, as far as its registers do not say.
struct Boundary {
    bool hasResumeFlag = false;
    bool isShadowed = false;
};
// #VMEXIT
void leaveGuest(X86Cpu& cpu, const Exit& exit, const emu::Reason& reason, Boundary boundary);

// VMLOAD and VMSAVE.
void loadFurtherState(X86Cpu& cpu, u64 address);
void saveFurtherState(X86Cpu& cpu, u64 address);

}  // namespace glassbox::x86::svm
