#pragma once

#include <asmjit/x86.h>

#include <map>
#include <span>
#include <vector>

#include "ir/jit/code_memory.h"
#include "ir/jit/frame.h"
#include "ir/jit/side_table.h"

namespace glassbox::ir::jit {

namespace x86 = asmjit::x86;
using Condition = x86::CondCode;

// Registers with a fixed use. rax, rcx and xmm0 to xmm2 are scratch within one op; the rest are allocated.
inline constexpr x86::Gp kContext = x86::rbp;
inline constexpr x86::Gp kTlb = x86::r14;
inline constexpr x86::Gp kBudget = x86::gpq(kBudgetRegister);

// The memory at an offset within Context.
inline x86::Mem field(u32 offset, unsigned bytes = 0) {
    return x86::ptr(kContext, static_cast<i32>(offset - kContextBias), bytes);
}

// The address of the running code's page lies on the host's stack, above the return address.
inline x86::Mem codePage(unsigned bytesPushed = 0) {
    return x86::qword_ptr(x86::rsp, static_cast<i32>(sizeof(void*) + bytesPushed));
}

// The register at exactly this width, with an i1 in a byte.
inline x86::Gp exactly(const x86::Gp& reg, unsigned bits) {
    return bits <= 8    ? x86::Gp{reg.r8()}
           : bits == 16 ? x86::Gp{reg.r16()}
           : bits == 32 ? x86::Gp{reg.r32()}
                        : x86::Gp{reg.r64()};
}
// The register at the width in which the host computes a value of this width.
inline x86::Gp sized(const x86::Gp& reg, unsigned bits) { return exactly(reg, bits == 64 ? 64 : 32); }

// An assembler that writes straight into code memory. Positions are offsets in that memory. It is cut into
// areas that fill side by side, which keeps cold bytes out of hot cache lines.
class Emitter : public x86::Assembler {
public:
    enum class Area : u8 {
        Hot,
        Rare,   // Blocks that the profile calls rare.
        Stubs,  // Slow paths. They are emitted right after the code that jumps to them.
        Data,   // Constants and flag recipes.
    };

    // Four bytes of code that depend on what else the JIT holds. See Packer.
    struct Reference {
        enum class Kind : u8 {
            Jump,      // The distance to other code.
            Operand,   // The distance to `value`, which is the position of a constant or a routine.
            Position,  // Of the region's own code.
            Recipe,
            Site,
            Link,
            KeyId,
            PageId,
            Unknown,  // The bytes were not found.
        };
        u32 end;
        Kind kind;
        u32 value = 0;
    };

    // Emits into another area while it lives.
    class Detour {
    public:
        Detour(Emitter& emitter, Area area) : emitter_(emitter), previous_(emitter.area()) {
            emitter.switchTo(area);
            emitter.checkRoom();
        }
        Detour(const Detour&) = delete;
        Detour& operator=(const Detour&) = delete;
        ~Detour() { emitter_.switchTo(previous_); }

    private:
        Emitter& emitter_;
        Area previous_;
    };

    explicit Emitter(std::size_t bytes);
    ~Emitter() override;

    void clear();
    // Throws Full unless the area has room for so many bytes and any one op. The next area holds code that
    // may be running.
    void checkRoom(std::size_t bytes = 0) const {
        if (here() + bytes > limit_) {
            throw Full{};
        }
    }
    // Call it after each region.
    void finish();
    std::size_t bytesUsed() const;
    const u8* address(u32 position) const { return memory_.executable() + position; }

    Area area() const { return area_; }
    void switchTo(Area area);
    u32 here() const { return offset(); }
    u32 next(Area area) const { return area == area_ ? here() : cursors_[static_cast<unsigned>(area)]; }
    void rewind(u32 position);
    void alignTo(unsigned bytes) { align(asmjit::AlignMode::kCode, bytes); }

    // Each has a 32-bit displacement, and returns the position after it, which retarget() takes.
    u32 jumpTo(u32 target);
    u32 jumpTo(Condition condition, u32 target);
    u32 callTo(u32 target);
    void retarget(u32 jumpEnd, u32 target) { patch(jumpEnd, target - jumpEnd); }
    // Jumps forward by under 128 bytes, to where land() is called with the result.
    u32 skipIf(Condition condition);
    u32 skip();
    void land(u32 skipEnd);
    // The four bytes before `end`.
    void patch(u32 end, u32 value);
    u32 patched(u32 end) const;

    // How many instructions so far depend on where they lie, or on what else there is.
    u32 relativeCount() const { return relativeCount_; }
    // For the four bytes that have just been emitted.
    void noteReference(Reference::Kind kind);
    // Those since the last forgetReferences().
    std::span<const Reference> references() const { return references_; }
    void forgetReferences() { references_.clear(); }
    // It notes the operands that at() has made.
    asmjit::Error _emit(asmjit::InstId id, const asmjit::Operand_& first, const asmjit::Operand_& second,
                        const asmjit::Operand_& third, const asmjit::Operand_* rest) override;

    x86::Mem at(u32 position, unsigned bytes = 0);
    // A shared read-only copy, 32 bytes long and aligned.
    u32 constantPosition(const Bits& bits);
    x86::Mem constant(const Bits& bits, unsigned bytes = 0) { return at(constantPosition(bits), bytes); }

    // None of these changes the host's flags. Loads of words fill with zeros.
    void moveImmediate(const x86::Gp& reg, u64 value);
    void loadWord(const x86::Gp& reg, x86::Mem source, unsigned bytes);
    void storeWord(x86::Mem destination, const x86::Gp& reg, unsigned bytes);
    void loadRegister(HostRegister reg, x86::Mem source, unsigned bytes);
    void storeRegister(x86::Mem destination, HostRegister reg, unsigned bytes);
    void copyRegister(HostRegister to, HostRegister from, unsigned bytes);

private:
    class Errors : public asmjit::ErrorHandler {
        void handleError(asmjit::Error error, const char* message, asmjit::BaseEmitter* origin) override;
    };

    void noteOperand(u32 target);
    u32 areaStart(unsigned area) const;
    u32 emitRelative(std::initializer_list<u8> opcode, u32 target);

    alignas(kCacheLineBytes) CodeMemory memory_;  // The thread that runs code reads it.
    alignas(kCacheLineBytes) Errors errors_;
    asmjit::CodeHolder holder_;
    Area area_ = Area::Hot;
    u32 limit_ = 0;
    u32 relativeCount_ = 0;
    std::array<u32, 4> cursors_{};
    std::array<u32, 4> hugeUntil_{};
    std::size_t usedAtLastTrim_ = 0;
    std::map<std::array<u64, 4>, u32> constants_;
    std::vector<Reference> references_;
};

}  // namespace glassbox::ir::jit
