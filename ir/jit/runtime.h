#pragma once

#include <deque>
#include <map>

#include "ir/jit/emitter.h"
#include "ir/jit/sites.h"

namespace glassbox::ir::jit {

// A direct exit, as the positions just after the fields that linking rewrites.
struct LinkSite {
    u32 jump;
    u32 pageId;    // 0 for an exit that stays in its page.
    u32 unlinked;  // The jump's first target.
    u16 targetOffset;
};

// How the condition flags follow from Context::Hot::flagOperands. Storing two operands and naming a recipe
// is cheaper than storing the flags, which are seldom read after a region ends.
struct FlagRecipe {
    static constexpr unsigned kMaxFlags = 8;
    static constexpr u8 kFalse = 0xfe;
    static constexpr u8 kTrue = 0xff;

    std::array<u8, kMaxFlags> flags{};  // A Predicate or a constant for each flag, in slot order.
    u8 bits = 64;
    bool hasImmediate = false;  // In place of the second operand.
    i32 immediate = 0;

    auto operator<=>(const FlagRecipe&) const = default;
};

Condition conditionOf(Predicate predicate);

// What all regions share: the code memory, the routines that enter and leave it, and the side tables.
class Runtime {
public:
    static constexpr u32 kNoLink = ~u32{0};

    Runtime(const StateLayout& layout, unsigned instructionAlignmentLog2, std::size_t codeBytes);
    void clear();

    u32 enter(Context& context, u32 code) const {
        return reinterpret_cast<u32 (*)(Context*, const u8*)>(emitter.address(enter_))(&context,
                                                                                       emitter.address(code));
    }

    // These routines take the guest's next address in rax, with the budget charged.
    u32 leave(Stop stop) const { return leave_[static_cast<unsigned>(stop)]; }
    u32 jumpIndirect() const { return jumpIndirect_; }
    // These take an index in ecx.
    u32 leaveUnlinked() const { return leaveUnlinked_; }
    u32 callSite(bool savesVectors) const { return callSite_[savesVectors ? 1 : 0]; }

    // From a guest address in rax to host code in rcx, or leaves. Clobbers rdx, and sets the code page.
    void emitLookup();
    // Leaves the offset in the TLB of the code entry for the address in rax, less that of the first, in rcx.
    void emitCodeIndex();
    // Writes the condition flags from their recipe, if there is one. Clobbers rax and rcx.
    void emitSettleFlags();
    u32 recipeCode(const FlagRecipe& recipe);

    const StateLayout& layout;
    Emitter emitter;
    SiteTable sites;
    std::deque<LinkSite> links;

private:
    void emitEnterAndLeave();
    u32 emitCallSite(bool savesVectors);

    unsigned alignmentLog2_;
    u32 enter_ = 0;
    u32 exit_ = 0;
    std::array<u32, 5> leave_{};
    u32 leaveUnlinked_ = 0;
    u32 jumpIndirect_ = 0;
    std::array<u32, 2> callSite_{};
    std::map<FlagRecipe, u32> recipes_;
};

}  // namespace glassbox::ir::jit
