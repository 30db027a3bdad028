#include "tests/ir/random_region.h"

#include <fmt/format.h>

#include "ir/float_policy.h"
#include "ir/reference/integer.h"

namespace glassbox::ir::test {

namespace {

u64& wordOf(Context& context, SlotId slot) {
    return reinterpret_cast<u64&>(context.state[ToyGuest::layout().slots[slot].offset]);
}

u64 mixTwoSlots(Context& context, u64 a, u64 b, u64 c) {
    wordOf(context, 1) += wordOf(context, 2) ^ a;
    return b - c;
}

u64 seeEverything(Context& context, u64 a, u64, u64) {
    u64 sum = context.pc;
    for (const u8 byte : std::span{context.state}.first(1024)) {
        sum = sum * 31 + byte;
    }
    wordOf(context, 0) = sum;
    context.state[ToyGuest::layout().slots[ToyGuest::kFirstFlag].offset] ^= 1;
    context.faulted = (sum + a) % 16 == 0;
    return sum;
}

constexpr Helper kMix{"mix", mixTwoSlots, {1, 2}, {1}, false, true, true};
constexpr Helper kSeeEverything{"see", seeEverything};

}  // namespace

const StateLayout& ToyGuest::layout() {
    static const StateLayout kLayout = [] {
        StateLayout layout;
        const auto add = [&](Type type) {
            layout.slots.push_back(
                {fmt::format("s{}", layout.slots.size()), type, static_cast<u16>(layout.slots.size() * 16)});
        };
        for (SlotId slot = 0; slot < kFirstNarrow; ++slot) {
            add(slot < kFirstFlag ? I64 : (slot < kFirstVector ? I1 : I64x2));
            layout.conditionFlags |= layout.slots.back().type == I1 ? SlotSet{slot} : SlotSet{};
        }
        for (const Type type : {I8, I16, I32, I32}) {
            add(type);
        }
        layout.floatFlags = kFloatFlags;
        layout.arrays.push_back({"a", I64, 896, 8});
        layout.monitor = {960, 968};
        return layout;
    }();
    return kLayout;
}

RandomRegion::RandomRegion(u64 seed, Region& region) : random_(seed), b_(region), shapes_(1 + below(12)) {
    region.reset(ToyGuest::layout());
    const auto count = static_cast<BlockId>(shapes_.size());
    const auto connect = [&](BlockId from, BlockId to) {
        shapes_[from].successors.push_back(to);
        ++shapes_[to].predecessors;
    };
    for (BlockId block = 1; block < count; ++block) {
        const BlockId earlier = below(block);
        connect(shapes_[earlier].successors.size() < 2 && oneIn(3) ? earlier : block - 1, block);
    }
    for (BlockId block = 0; block < count; ++block) {
        if (count > 1 && shapes_[block].successors.size() < 2 && !oneIn(3)) {
            connect(block, 1 + below(count - 1));
        }
    }
    for (Shape& shape : shapes_) {
        if (shape.successors.size() == 1 && shapes_[shape.successors[0]].predecessors == 1 && oneIn(6)) {
            hasCalls_ = shapes_[shape.successors[0]].isResume = true;
        }
    }
    for (Shape& shape : shapes_) {
        for (unsigned more = shape.predecessors == 0 || shape.isResume || oneIn(2) ? 0 : below(14); more > 0;
             --more) {
            shape.parameters.push_back(oneIn(4) ? (oneIn(2) ? I1 : I64x2) : wordType());
        }
    }
}

void RandomRegion::write() {
    for (std::size_t block = 0; block < shapes_.size(); ++block) {
        writeBlock(block);
    }
}

Value RandomRegion::keep(Value value) {
    available_.push_back(value);
    return value;
}

Value RandomRegion::fromState(Type type) {
    if (type == I1 || type == I64x2) {
        return b_.get(type == I1 ? ToyGuest::kFirstFlag + below(ToyGuest::kFlags)
                                 : ToyGuest::kFirstVector + below(ToyGuest::kVectors));
    }
    if (type != I64 && oneIn(4)) {
        return b_.get(type == I32 && oneIn(4) ? ToyGuest::kFloatFlags
                                              : ToyGuest::kFirstNarrow + std::countr_zero(type.bytes()));
    }
    return b_.trunc(type,
                    oneIn(20) ? b_.getElement(0, b_.trunc(I32, b_.get(wordSlot()))) : b_.get(wordSlot()));
}

Value RandomRegion::word(Type type, unsigned depth) {
    const Value a = valueOf(type, depth);
    switch (below(12)) {
        case 5: {
            const Value whole = b_.emit(Op::Join, intType(type.bits() * 2), {a, valueOf(type, depth)});
            return b_.emit(oneIn(2) ? Op::LowHalf : Op::HighHalf, type, {b_.add(whole, below(3))});
        }
        case 6: {
            const Value pointer = b_.cast(Op::IntToPtr, oneIn(2) ? Ptr : PtrIo, valueOf(wordType(), depth));
            return b_.cast(Op::PtrToInt, type,
                           oneIn(2) ? pointer : b_.cast(Op::AddrSpaceCast, PtrPhys, pointer));
        }
        case 0: {
            const Type from = oneIn(4) ? I1 : wordType();
            const Value source = valueOf(from, depth);
            return from.bits() > type.bits() ? b_.trunc(type, source)
                                             : (oneIn(2) ? b_.zext(type, source) : b_.sext(type, source));
        }
        case 1: return b_.select(valueOf(I1, depth), a, valueOf(type, depth));
        case 2:
            return b_.add(
                a, oneIn(2) ? b_.shl(valueOf(type, depth), below(5)) : b_.constant(type, below(64) - 32));
        case 3:
            return b_.bitAnd(
                a, oneIn(2) ? b_.bitNot(valueOf(type, depth)) : b_.constant(type, lowMask(4 << below(4))));
        case 4:
            return b_.trunc(type, oneIn(2) ? b_.codeAddress(random_.next(I64).low())
                                           : b_.extractLane(valueOf(I64x2, depth), below(2)));
        default: {
            const Op op = plainInteger(below(kPlainIntegerCount));
            return b_.apply(op, a, info(op).operandCount == 2 ? valueOf(type, depth) : Value{});
        }
    }
}

Value RandomRegion::truth(unsigned depth) {
    const Value a = valueOf(oneIn(2) ? I1 : wordType(), depth);
    if (b_.typeOf(a) == I1 && !oneIn(8)) {
        return oneIn(4) ? b_.bitNot(a)
                        : b_.apply(std::array{Op::And, Op::Or, Op::Xor}[below(3)], a, valueOf(I1, depth));
    }
    const Value other = oneIn(3) ? b_.constantLike(a, 0) : valueOf(b_.typeOf(a), depth);
    return oneIn(8) ? b_.trunc(I1, a)
                    : b_.icmp(static_cast<Predicate>(below(kPredicateNames.size())), a, other);
}

Value RandomRegion::vector(unsigned depth) {
    const Value a = valueOf(I64x2, depth);
    const Value other = valueOf(I64x2, depth);
    switch (below(5)) {
        case 0: return b_.insertLane(oneIn(2) ? a : b_.constant(I64x2, 0), below(2), valueOf(I64, depth));
        case 1: {
            const Value low =
                b_.add(b_.lowHalf(b_.bitcast(I32x4, a)), b_.bitcast(intType(32, 2), b_.lowHalf(other)));
            return b_.bitcast(I64x2, b_.join(low, b_.constantLike(low, 0)));
        }
        case 2: {
            const Value x = b_.extractLane(b_.bitcast(F64x2, a), 0);
            const Value y = b_.extractLane(b_.bitcast(F64x2, other), below(2));
            const Value result = b_.emit(std::array{Op::FAdd, Op::FMul, Op::FDiv}[below(3)], F64,
                                         {x, y, b_.constant(I32, 0)}, FloatPolicy{}.packed());
            return b_.bitcast(I64x2, b_.insertLane(b_.constant(F64x2, 0), 0, result));
        }
        case 3: return b_.select(valueOf(I1, depth), a, other);
        default: return b_.apply(std::array{Op::Add, Op::Xor, Op::UDiv}[below(3)], a, other);
    }
}

Value RandomRegion::valueOf(Type type, unsigned depth) {
    for (unsigned tries = oneIn(2) || available_.empty() ? 0 : 6; tries > 0; --tries) {
        if (const Value known = available_[below(available_.size())]; b_.typeOf(known) == type) {
            return known;
        }
    }
    if (oneIn(6)) {
        return b_.constant(type, random_.next(type));
    }
    if (depth >= 3 || oneIn(2)) {
        return keep(fromState(type));
    }
    return keep(type == I1 ? truth(depth + 1) : (type == I64x2 ? vector(depth + 1) : word(type, depth + 1)));
}

Value RandomRegion::address() {
    const u64 mask = oneIn(4) ? ToyGuest::kPages * 4096 - 1 : (ToyGuest::kPages - 1) * 4096;
    return b_.bitOr(b_.bitAnd(valueOf(I64), mask),
                    b_.constant(I64, ToyGuest::kData | (oneIn(4) ? 0xfc0 : 0x100)));
}

void RandomRegion::writeAccess() {
    const Value base = address();
    for (unsigned count = 1 + below(4); count > 0; --count) {
        const Type type = oneIn(4) ? I64x2 : wordType();
        const Value at = b_.add(base, below(128) - 32);
        const AccessMode mode{.alignLog2 = oneIn(40), .otherPrivilege = oneIn(12), .forWrite = oneIn(12)};
        switch (below(8)) {
            case 0: keep(b_.loadIf(valueOf(I1), type, at, mode)); break;
            case 1: b_.storeIf(valueOf(I1), at, valueOf(type), mode); break;
            case 2:
            case 3: b_.store(at, valueOf(type), mode); break;
            default: keep(b_.load(type, at, mode));
        }
    }
}

// Addresses are few, so that links are often still held.
void RandomRegion::writeAtomic() {
    const Type type = oneIn(4) ? I64x2 : wordType();
    const Value at =
        oneIn(4) ? address() : b_.add(b_.constant(I64, ToyGuest::kData + 0x1ffc), below(2) * 0x1000);
    const AccessMode mode{.alignLog2 = oneIn(20)};
    switch (below(8)) {
        case 0: b_.unlink(); break;
        case 1: b_.fence(); break;
        case 2: keep(b_.isLinked(at)); break;
        case 3: keep(b_.loadLinked(type, at, mode)); break;
        case 4:
        case 5: keep(b_.storeConditional(at, valueOf(type), mode)); break;
        default: {
            const Value expected = oneIn(2) ? b_.load(type, at) : valueOf(type);
            keep(b_.compareSwap(at, expected, valueOf(type), mode));
        }
    }
}

void RandomRegion::writeFlags() {
    const Value a = valueOf(wordType());
    const Value other = valueOf(b_.typeOf(a));
    for (SlotId flag = oneIn(6) ? 1 : 0; flag < ToyGuest::kFlags; ++flag) {
        const auto predicate = static_cast<Predicate>(below(kPredicateNames.size()));
        b_.put(ToyGuest::kFirstFlag + flag,
               oneIn(8) ? valueOf(I1) : b_.icmp(predicate, a, oneIn(4) ? b_.constantLike(a, 0) : other));
    }
}

void RandomRegion::writePut() {
    if (oneIn(16)) {
        return b_.putElement(0, valueOf(I32), valueOf(I64));
    }
    const SlotId slot = oneIn(3) ? below(ToyGuest::kFloatFlags + 1) : wordSlot();
    const Type type = ToyGuest::layout().slots[slot].type;
    b_.put(slot, type == I64 && oneIn(3) ? b_.zext(I64, valueOf(I32)) : valueOf(type));
}

void RandomRegion::writeInstruction(bool isCheckpoint) {
    b_.emit(isCheckpoint ? Op::Checkpoint : Op::Mark, Void, {}, offset_ += 4);
    if (oneIn(3)) {
        writeAccess();
    } else if (oneIn(6)) {
        writeAtomic();
    } else if (oneIn(12)) {
        b_.trapIf(b_.icmp(Predicate::Eq, b_.bitAnd(valueOf(I64), 15), 5), below(100), valueOf(I64));
    } else if (oneIn(16)) {
        keep(b_.callHelper(oneIn(2) ? kMix : kSeeEverything, valueOf(I64), valueOf(I64), valueOf(I64)));
    }
    if (oneIn(3)) {
        writeFlags();
    }
    for (unsigned puts = below(3); puts > 0; --puts) {
        writePut();
    }
}

Target RandomRegion::edgeTo(BlockId block, std::vector<Value>& arguments) {
    for (const Type type : shapes_[block].parameters) {
        arguments.push_back(valueOf(type));
    }
    return {block, arguments, oneIn(4)};
}

void RandomRegion::endBlock(BlockId block) {
    const std::vector<BlockId>& successors = shapes_[block].successors;
    const auto destination = [&] {
        return oneIn(2) ? valueOf(I64) : b_.codeAddress(static_cast<i64>(below(20000)) - 8000);
    };
    std::vector<Value> first, second;
    if (successors.empty()) {
        if (oneIn(5)) {
            b_.endWithTrap(below(100), valueOf(I64));
        } else {
            b_.endWithExit(destination(), static_cast<ExitKind>(below(3)));
        }
    } else if (successors.size() == 2) {
        const bool swapped = oneIn(2);
        const Target taken = edgeTo(successors[swapped ? 1 : 0], first);
        const Target otherwise = edgeTo(successors[swapped ? 0 : 1], second);
        b_.endWithBranch(valueOf(I1), taken, otherwise);
    } else if (shapes_[successors[0]].isResume) {
        b_.endWithCall(destination(), successors[0], offset_);
    } else {
        b_.endWithJump(edgeTo(successors[0], first));
    }
}

void RandomRegion::writeBlock(BlockId block) {
    const Shape& shape = shapes_[block];
    b_.beginBlock();
    available_ =
        shape.isResume ? std::vector<Value>{} : (shape.predecessors == 1 ? shape.inherited : fromEntry_);
    for (const Type type : shape.parameters) {
        keep(b_.parameter(type));
    }
    const bool loops = std::ranges::any_of(shape.successors, [&](BlockId next) { return next <= block; });
    for (unsigned count = 1 + below(oneIn(4) ? 12 : 3); count > 0; --count) {
        writeInstruction(loops && count == 1);
    }
    endBlock(block);
    for (const BlockId next : shape.successors) {
        shapes_[next].inherited = available_;
    }
    if (block == 0 && !hasCalls_) {
        fromEntry_ = available_;
    }
}

}  // namespace glassbox::ir::test
