#pragma once

#include "ir/float_stack.h"
#include "ir/jit/lowering.h"

namespace glassbox::ir::jit {

// fstack and fstackpeek.
void lowerStackOp(Lowering& lowering, Value position);
// Comes before an access to the float stack's array.
void requireStackInState(Lowering& lowering);

// A load or a store that one x87 instruction makes, together with the command that follows it. The value's
// register then holds nothing, except after a load's slow path.
class StackAccess {
public:
    // Comes before anything else is emitted for the access.
    static std::optional<StackAccess> begin(Lowering& lowering, Value access);

    StackAccess(Lowering& lowering, stack::Command command, asmjit::InstId instruction)
        : l_(lowering), command_(command), instruction_(instruction) {}

    void emit(x86::Mem memory) const;
    void emitFromRegister(HostRegister loaded) const;
    // In place of a plain call of the access's site.
    void emitSlowPath(Site site, HostRegister data) const;

private:
    Lowering& l_;
    stack::Command command_;
    asmjit::InstId instruction_;
};

}  // namespace glassbox::ir::jit
