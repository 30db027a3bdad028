#pragma once

#include "emu/flow_kind.h"
#include "ir/builder.h"
#include "ir/tlb_table.h"

namespace glassbox::emu {

// What a front end sees while it translates one instruction: its bytes, the mode, and a builder. It never
// sees the address, so one translation serves every mapping of the page. The instruction's mark is already
// emitted. It stays within one block, and names its control flow through at most one call below.
class Lifter : public ir::Builder {
public:
    static constexpr unsigned kLongestInstruction = 15;

    struct Flow {
        using Kind = FlowKind;
        Kind kind = Kind::Next;
        i64 delta = 0;     // From the instruction's start, if there is no `target`.
        ir::Value target;  // An i64; for Trap, the detail.
        ir::Value condition;
        u64 trapCode = 0;
    };

    Lifter(ir::Region& region, u32 mode) : Builder(region), mode_(mode) {}

    u32 mode() const { return mode_; }
    // At least kLongestInstruction bytes from the instruction's start. Those past its page are a guess, which
    // the code checks, and may fault on, if the instruction's length takes them in.
    std::span<const u8> code() const { return code_; }

    // The instruction's own address plus `delta`.
    ir::Value address(i64 delta = 0) { return codeAddress(offset_ + delta); }
    // The same from the start of its page.
    ir::Value pageAddress(i64 delta) { return address(delta - (offset_ & i32{ir::kPageOffsetMask})); }

    void jump(i64 delta) { flow_ = {Flow::Kind::Jump, delta}; }
    void jump(ir::Value target) { flow_ = {Flow::Kind::Jump, 0, target}; }
    void branch(ir::Value condition, i64 delta) { flow_ = {Flow::Kind::Branch, delta, {}, condition}; }
    // Jumps that are expected to return to the next instruction, and the return itself. Only hints.
    void call(i64 delta) { flow_ = {Flow::Kind::Call, delta}; }
    void call(ir::Value target) { flow_ = {Flow::Kind::Call, 0, target}; }
    void returnTo(ir::Value target) { flow_ = {Flow::Kind::Return, 0, target}; }
    // Goes on through the dispatcher, at the next instruction unless a target is given. Required whenever
    // the instruction may change the mode, address translation or time, or unmask a pending interrupt.
    void leave(ir::Value target = {}) { flow_ = {Flow::Kind::Leave, 0, target}; }
    void leaveIf(ir::Value condition) { flow_ = {Flow::Kind::LeaveIf, 0, {}, condition}; }
    // Abandons the instruction; Cpu::trap() gets the code and the detail.
    void trap(u64 code, ir::Value detail = {}) { flow_ = {Flow::Kind::Trap, 0, detail, {}, code}; }

    // For whoever drives the front end.
    void startInstruction(std::span<const u8> code, i32 offset) {
        code_ = code;
        offset_ = offset;
        flow_ = {};
        mark(offset);
    }
    const Flow& flow() const { return flow_; }

private:
    u32 mode_;
    std::span<const u8> code_;
    i32 offset_ = 0;  // From the region's page.
    Flow flow_;
};

}  // namespace glassbox::emu
