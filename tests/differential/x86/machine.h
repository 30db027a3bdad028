#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>

#include "cpu/x86/fault.h"
#include "cpu/x86/model.h"
#include "cpu/x86/simd/state.h"
#include "emu/code/executor.h"
#include "tests/differential/campaign.h"

// The host CPU and ours, behind one interface.
namespace glassbox::x86::test {

// Nothing else is mapped nearby. Code is neither writable nor data executable.
using glassbox::test::kCode, glassbox::test::kCodeBytes, glassbox::test::kData, glassbox::test::kDataBytes;
inline constexpr u8 kHlt = 0xf4;  // It raises #GP. A hypervisor would intercept #UD, which is far slower.

// The standard form of the XSAVE area, as far as AVX.
struct alignas(64) VectorImage {
    using Register = std::array<u64, 2>;

    u16 control, status, tags, opcode;
    u64 ip, dataPointer;
    u32 mxcsr, mxcsrMask;
    std::array<Register, 8> st;
    std::array<Register, 16> xmm;
    std::array<u64, 12> unused;
    u64 components;
    std::array<u64, 7> restOfHeader;
    std::array<Register, 16> ymmHigh;
};

struct Snapshot {
    std::array<u64, 16> gpr;
    u64 rip;
    u64 flags;
    VectorImage vectors;
    std::array<u8, kDataBytes> data;
    Exception exception;  // The one that ended the run.
    u64 faultAddress;     // Of a page fault on our side.
};

// Runs user code until it raises an exception. The code is surrounded by HLT.
class Machine {
public:
    virtual ~Machine() = default;

    virtual void load(std::span<const u8> code) = 0;
    virtual Snapshot run(const Snapshot& start, bool is64Bit) = 0;
    virtual bool ranGeneratedCode() const { return false; }

protected:
    static void fillCodePage(std::span<u8> page, std::span<const u8> code);
};

std::unique_ptr<Machine> makeHost();
std::unique_ptr<Machine> makeEmulator(const Model& model, emu::Engine engine);
void loadVectors(SimdState& simd, const VectorImage& image);

}  // namespace glassbox::x86::test
