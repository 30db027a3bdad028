#pragma once

#include <optional>

#include "ir/float_policy.h"
#include "ir/region.h"

namespace glassbox::ir {

struct Target {
    BlockId block = 0;
    std::span<const Value> arguments = {};
    bool rare = false;
};

// How a floating-point op is to round, and what it does at the edges.
struct FloatMode {
    FloatPolicy policy;
    Rounding rounding = Rounding::NearestEven;
};

// Appends instructions to a region, as they are: folding is the passes' job, and typing the checker's.
// Only casts are checked at once.
class Builder {
public:
    explicit Builder(Region& region) : region_(region) {}

    Region& region() { return region_; }
    Type typeOf(Value value) const { return region_[value].type; }

    // Blocks are numbered in the order in which they begin. An edge may name one that is still to come.
    BlockId beginBlock();
    Value parameter(Type type, SlotId mirror = kNoSlot) { return emit(Op::Param, type, {}, mirror); }

    Value append(const Inst& inst) {
        const auto halves = std::bit_cast<std::array<u64, 2>>(inst);
        return appendHalves(halves[0], halves[1]);
    }
    Value emit(Op op, Type type, std::array<Value, kMaxOperands> args, u16 aux = 0, u32 imm = 0) {
        return append({op, type, aux, imm, args});
    }
    // For ops whose result has the type of the first operand.
    Value apply(Op op, Value a, Value b = {}, Value c = {}) { return emit(op, typeOf(a), {a, b, c}); }

    // `lane` is cut to the lane's width, and fills every lane of a vector.
    Value constant(Type type, u64 lane);
    Value constant(Type type, const Bits& bits);
    Value constantLike(Value model, u64 lane) { return constant(typeOf(model), lane); }
    Value boolean(bool truth) { return constant(I1, truth ? 1 : 0); }
    Value codeAddress(i64 offsetFromPage);
    std::optional<u64> wordConstant(Value value) const { return region_.wordConstant(value); }

    void mark(i32 offsetFromPage) { append(Inst{Op::Mark}.atCodeOffset(offsetFromPage)); }
    Value get(SlotId slot) { return emit(Op::Get, region_.layout->slots[slot].type, {}, slot); }
    void put(SlotId slot, Value value) { emit(Op::Put, Void, {value}, slot); }
    Value getElement(u16 array, Value index) {
        return emit(Op::GetElement, region_.layout->arrays[array].type, {index}, array);
    }
    void putElement(u16 array, Value index, Value value) {
        emit(Op::PutElement, Void, {index, value}, array);
    }

    // Within a guest instruction these come before any put, and must be safe to repeat: an engine may
    // restart the instruction. An i64 address is cast to `ptr`.
    Value load(Type type, Value address, AccessMode mode = {});
    Value loadIf(Value condition, Type type, Value address, AccessMode mode = {});
    void store(Value address, Value value, AccessMode mode = {});
    void storeIf(Value condition, Value address, Value value, AccessMode mode = {});
    // Nothing that can fault may follow these three within the instruction.
    Value compareSwap(Value address, Value expected, Value replacement, AccessMode mode = {});
    Value loadLinked(Type type, Value address, AccessMode mode = {});
    Value storeConditional(Value address, Value value, AccessMode mode = {});
    Value isLinked(Value address) { return emit(Op::IsLinked, I1, {pointerTo(address)}); }
    void unlink() { emit(Op::Unlink, Void, {}); }
    void fence() { emit(Op::Fence, Void, {}); }
    void prefetch(Value address) { emit(Op::Prefetch, Void, {address}); }
    void trapIf(Value condition, u64 code, Value detail = {});
    // Gives the time before the delay. Nothing that can fault may follow it, but for a helper.
    Value delay(u32 span) { return emit(Op::Delay, I64, {constant(I32, span)}); }
    // Further iterations of a string instruction, in bulk. They come after all that can fault.
    Value copyAhead(Value to, Value from, Value maxCount, unsigned elementBytes) {
        return emit(Op::CopyAhead, I64, {to, from, maxCount}, 0, elementBytes);
    }
    Value fillAhead(Value to, Value value, Value maxCount, unsigned elementBytes) {
        return emit(Op::FillAhead, I64, {to, zext(I64, value), maxCount}, 0, elementBytes);
    }
    // Operands are i64; those left out are 0.
    Value callHelper(const Helper& helper, Value a = {}, Value b = {}, Value c = {});

    Value add(Value a, Value b) { return apply(Op::Add, a, b); }
    Value sub(Value a, Value b) { return apply(Op::Sub, a, b); }
    Value mul(Value a, Value b) { return apply(Op::Mul, a, b); }
    Value bitAnd(Value a, Value b) { return apply(Op::And, a, b); }
    Value bitOr(Value a, Value b) { return apply(Op::Or, a, b); }
    Value bitXor(Value a, Value b) { return apply(Op::Xor, a, b); }
    Value bitNot(Value a) { return apply(Op::Not, a); }
    Value neg(Value a) { return apply(Op::Neg, a); }
    // With a constant. These emit nothing for an operand that changes nothing.
    Value add(Value a, u64 b) { return b == 0 ? a : add(a, constantLike(a, b)); }
    Value bitAnd(Value a, u64 mask) { return bitAnd(a, constantLike(a, mask)); }
    Value shl(Value a, unsigned count) { return shift(Op::Shl, a, count); }
    Value lshr(Value a, unsigned count) { return shift(Op::LShr, a, count); }
    Value ashr(Value a, unsigned count) { return shift(Op::AShr, a, count); }
    Value rotr(Value a, unsigned count) { return shift(Op::RotR, a, count); }

    Value icmp(Predicate predicate, Value a, Value b) {
        return emit(Op::ICmp, I1, {a, b}, static_cast<u16>(predicate));
    }
    Value icmp(Predicate predicate, Value a, u64 b) { return icmp(predicate, a, constantLike(a, b)); }
    Value laneCmp(Predicate predicate, Value a, Value b) {
        return emit(Op::LaneCmp, typeOf(a), {a, b}, static_cast<u16>(predicate));
    }
    Value select(Value condition, Value a, Value b) { return emit(Op::Select, typeOf(a), {condition, a, b}); }

    // For a cast that does not round. Like floatCast(), it throws std::invalid_argument unless isValidCast().
    Value cast(Op op, Type type, Value value);
    // Each emits nothing if the value has that type already.
    Value trunc(Type type, Value value) { return castOrKeep(Op::Trunc, type, value); }
    Value zext(Type type, Value value) { return castOrKeep(Op::ZExt, type, value); }
    Value sext(Type type, Value value) { return castOrKeep(Op::SExt, type, value); }
    Value bitcast(Type type, Value value) { return castOrKeep(Op::Bitcast, type, value); }

    Value extractLane(Value vector, unsigned lane) {
        return emit(Op::ExtractLane, typeOf(vector).lane(), {vector}, lane);
    }
    Value insertLane(Value vector, unsigned lane, Value scalar) {
        return emit(Op::InsertLane, typeOf(vector), {vector, scalar}, lane);
    }
    Value splat(unsigned lanes, Value scalar) {
        return lanes == 1 ? scalar : emit(Op::Splat, typeOf(scalar).withLanes(lanes), {scalar});
    }
    Value lowHalf(Value vector) { return half(Op::LowHalf, vector); }
    Value highHalf(Value vector) { return half(Op::HighHalf, vector); }
    Value join(Value low, Value high) {
        return emit(Op::Join, typeOf(low).withLanes(typeOf(low).lanes() * 2), {low, high});
    }

    // For flag-raising ops. These add the rounding operand where the op takes one.
    Value floatOp(Op op, FloatMode mode, Value a, Value b = {}, Value c = {}) {
        return emitFloat(op, typeOf(a), mode, {a, b, c});
    }
    Value floatCast(Op op, FloatMode mode, Type type, Value value);
    Value fcmp(FloatPolicy policy, u32 relations, Value a, Value b) {
        return emit(Op::FCmp, maskType(typeOf(a)), {a, b}, policy.packed(), relations);
    }
    Value forder(FloatPolicy policy, Value a, Value b) {
        return emit(Op::FOrder, I32, {a, b}, policy.packed());
    }

    void endWithJump(const Target& target);
    void endWithBranch(Value condition, const Target& taken, const Target& otherwise);
    void endWithExit(Value address, ExitKind kind);
    // `resume` takes no parameters, uses no earlier value, and has no other predecessor.
    void endWithCall(Value address, BlockId resume, i32 resumeOffset);
    void endWithTrap(u64 code, Value detail = {});

private:
    Value shift(Op op, Value a, unsigned count) {
        return count == 0 ? a : apply(op, a, constantLike(a, count));
    }
    Value castOrKeep(Op op, Type type, Value value) {
        return typeOf(value) == type ? value : cast(op, type, value);
    }
    Value pointerTo(Value address) {
        return typeOf(address) == I64 ? emit(Op::IntToPtr, Ptr, {address}) : address;
    }
    Value half(Op op, Value vector) {
        return emit(op, typeOf(vector).withLanes(typeOf(vector).lanes() / 2), {vector});
    }
    Value access(Op op, Type type, std::array<Value, kMaxOperands> args, AccessMode mode);
    Value orZero(Value value) { return value ? value : constant(I64, 0); }
    Value emitFloat(Op op, Type type, FloatMode mode, std::array<Value, kMaxOperands> args);
    // An instruction that is put together in memory cannot be read back whole without a stall.
    Value appendHalves(u64 first, u64 second);
    u32 addEdge(const Target& target);

    Region& region_;
};

}  // namespace glassbox::ir
