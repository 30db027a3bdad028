#pragma once

#include "cpu/x86/x86_cpu.h"

// Intel SDM vol. 3, 2.5: the control registers. The functions throw the Fault that they meet.
namespace glassbox::x86 {

inline constexpr u64 kStoredCr0 = cr0::kPe | cr0::kMp | cr0::kEm | cr0::kTs | cr0::kNe | cr0::kWp | cr0::kAm |
                                  cr0::kNw | cr0::kCd | cr0::kPg;

u64 supportedCr4(const Model& model);
u64 supportedXcr0(const Model& model);
u64 supportedEfer(const Model& model);
std::array<u64, 4> readPdptes(const X86Cpu& cpu, u64 cr3);
void writeCr3(X86Cpu& cpu, u64 value);

struct OperatingMode {
    u64 cr0, cr4, efer;
    unsigned cpl;
};
// For VMRUN, #VMEXIT and RSM, which have made their own checks and have loaded CR3 and the flags. It throws
// nothing: a PDPTE that is malformed counts as absent.
void loadOperatingMode(X86Cpu& cpu, const OperatingMode& mode);

// For the instructions that CR4.UMIP keeps from user code.
void checkUmip(const State& state);

}  // namespace glassbox::x86
