#pragma once

#include "cpu/x86/simd/control.h"
#include "cpu/x86/system/helper.h"
#include "cpu/x86/system/memory.h"

// What the instructions that save and restore whole units share.
namespace glassbox::x86 {

enum class Direction : u8 { Restore, Save };

// Moves fields between a guest's image and the host. A restore fills in a copy of the state, so that a fault
// changes nothing.
class Image {
public:
    Image(X86Cpu& cpu, u64 address, Direction direction)
        : cpu_(cpu), address_(address), direction_(direction) {}

    bool restores() const { return direction_ == Direction::Restore; }

    template <typename Field>
    void transfer(unsigned offset, Field& field, unsigned bytes = sizeof(Field)) const {
        auto* data = reinterpret_cast<u8*>(&field);
        for (unsigned done = 0; done < bytes; done += sizeof(ir::Bits)) {
            const auto size = static_cast<u8>(std::min<unsigned>(bytes - done, sizeof(ir::Bits)));
            accessLinear(cpu_, {address_ + offset + done, size, !restores()}, data + done);
        }
    }

private:
    X86Cpu& cpu_;
    u64 address_;
    Direction direction_;
};

// Sets of components, as bits of XCR0. Of those that are `wanted`, the ones that are not `present` are given
// their initial state.
struct Components {
    u64 wanted, present;
    bool isCompact = false;  // MXCSR is then part of the SSE component alone.
};
// For the x87's, SSE's and AVX's.
void transferComponents(X86Cpu& cpu, const Image& image, Components components, bool isWide);

// As asHelper(). It returns whether the instruction must leave, which it does too if FERR# may fall.
template <auto kFunction>
u64 asImageHelper(ir::Context& context, u64 a, u64 b, u64 c) {
    const X86Cpu& cpu = X86Cpu::running(context);
    const u16 before = simdMode(cpu.state());
    const u64 keys = cpu.state().pkru;
    asHelper<kFunction>(context, a, b, c);
    const bool mustLeave = std::bit_cast<SimdMode>(before).x87Unmasked != 0 ||
                           simdMode(cpu.state()) != before || cpu.state().pkru != keys ||
                           cpu.isInterruptDue() || context.stopRequested;
    return mustLeave ? 1 : 0;
}

// A first access checks the alignment, and picks #SS or #GP for an address that is not canonical. One to
// the last byte faults before anything is transferred, even if that byte is spare.
void callOnImage(Translator& t, const ir::Helper& helper, Direction direction, unsigned bytes,
                 Type firstField, u8 alignLog2, u64 b, Value c = {});

}  // namespace glassbox::x86
