#include "ir/builder.h"

#include <cstring>
#include <stdexcept>

#include "ir/cast.h"

namespace glassbox::ir {

namespace {

void requireValidCast(Op op, Type from, Type to) {
    if (!isValidCast(op, from, to)) [[unlikely]] {
        throw std::invalid_argument(std::string{info(op).text} + " cannot turn " + from.name() + " into " +
                                    to.name());
    }
}

}  // namespace

BlockId Builder::beginBlock() {
    const auto here = static_cast<u16>(region_.insts.size());
    region_.blocks.push_back({here, here});
    return region_.blocks.size() - 1;
}

Value Builder::appendHalves(u64 first, u64 second) {
    const std::size_t index = region_.insts.size();
    if (index >= Region::kMaxInsts) {
        throw std::length_error("a region holds at most 65,534 ops");
    }
    auto* bytes = reinterpret_cast<u8*>(&region_.insts.emplace_back());
    std::memcpy(bytes, &first, sizeof first);
    std::memcpy(bytes + sizeof first, &second, sizeof second);
    region_.blocks.back().end = index + 1;
    return Value{static_cast<u16>(index)};
}

Value Builder::constant(Type type, u64 lane) {
    if (type.isWord()) {
        Inst inst{Op::Const, type};
        inst.setLiteral(lane & lowMask(type.bits()));
        return append(inst);
    }
    Bits bits;
    const unsigned laneBits = type.laneBits();
    for (unsigned index = 0; index < type.lanes(); ++index) {
        if (laneBits > 64) {
            bits.words[index * 2] = lane;
        } else {
            bits.setLane(laneBits, index, lane);
        }
    }
    return constant(type, bits);
}

Value Builder::constant(Type type, const Bits& bits) {
    Inst inst{Op::Const, type};
    if (type.bits() > 64) {
        inst.imm = region_.wideConstants.size();
        region_.wideConstants.push_back(bits.truncated(type.bits()));
    } else {
        inst.setLiteral(bits.low() & lowMask(type.bits()));
    }
    return append(inst);
}

Value Builder::codeAddress(i64 offsetFromPage) {
    Inst inst{Op::CodeAddress, I64};
    inst.setLiteral(offsetFromPage);
    return append(inst);
}

Value Builder::access(Op op, Type type, std::array<Value, kMaxOperands> args, AccessMode mode) {
    args[0] = pointerTo(args[0]);
    if (const Type pointer = typeOf(args[0]); pointer != Ptr) {
        mode.space = spaceOf(pointer);
    }
    return emit(op, type, args, std::bit_cast<u16>(mode));
}

Value Builder::load(Type type, Value address, AccessMode mode) {
    return access(Op::Load, type, {address}, mode);
}

Value Builder::loadIf(Value condition, Type type, Value address, AccessMode mode) {
    return access(Op::LoadIf, type, {address, condition}, mode);
}

void Builder::store(Value address, Value value, AccessMode mode) {
    access(Op::Store, Void, {address, value}, mode);
}

void Builder::storeIf(Value condition, Value address, Value value, AccessMode mode) {
    access(Op::StoreIf, Void, {address, value, condition}, mode);
}

Value Builder::compareSwap(Value address, Value expected, Value replacement, AccessMode mode) {
    return access(Op::CompareSwap, typeOf(expected), {address, expected, replacement}, mode);
}

Value Builder::loadLinked(Type type, Value address, AccessMode mode) {
    return access(Op::LoadLinked, type, {address}, mode);
}

Value Builder::storeConditional(Value address, Value value, AccessMode mode) {
    return access(Op::StoreConditional, I1, {address, value}, mode);
}

Value Builder::cast(Op op, Type type, Value value) {
    requireValidCast(op, typeOf(value), type);
    return emit(op, type, {value});
}

Value Builder::floatCast(Op op, FloatMode mode, Type type, Value value) {
    requireValidCast(op, typeOf(value), type);
    return emitFloat(op, type, mode, {value});
}

void Builder::trapIf(Value condition, u64 code, Value detail) {
    emit(Op::TrapIf, Void, {condition, constant(I64, code), orZero(detail)});
}

Value Builder::callHelper(const Helper& helper, Value a, Value b, Value c) {
    return emit(Op::CallHelper, I64, {orZero(a), orZero(b), orZero(c)}, region_.indexOf(helper));
}

Value Builder::emitFloat(Op op, Type type, FloatMode mode, std::array<Value, kMaxOperands> args) {
    if (info(op).rounds()) {
        args[info(op).operandCount - 1] = constant(I32, static_cast<u64>(mode.rounding));
    }
    return emit(op, type, args, mode.policy.packed());
}

u32 Builder::addEdge(const Target& target) {
    auto& arguments = region_.edgeArguments;
    region_.edges.push_back({target.block, target.rare, static_cast<u8>(target.arguments.size()),
                             static_cast<u32>(arguments.size())});
    arguments.insert(arguments.end(), target.arguments.begin(), target.arguments.end());
    return region_.edges.size() - 1;
}

void Builder::endWithJump(const Target& target) { emit(Op::Jump, Void, {}, 0, addEdge(target)); }

void Builder::endWithBranch(Value condition, const Target& taken, const Target& otherwise) {
    const u32 first = addEdge(taken);
    addEdge(otherwise);
    emit(Op::Branch, Void, {condition}, 0, first);
}

void Builder::endWithExit(Value address, ExitKind kind) {
    emit(Op::Exit, Void, {address}, static_cast<u16>(kind));
}

void Builder::endWithCall(Value address, BlockId resume, i32 resumeOffset) {
    append(Inst{Op::Call, Void, 0, addEdge({resume}), {address}}.atCodeOffset(resumeOffset));
}

void Builder::endWithTrap(u64 code, Value detail) {
    emit(Op::Trap, Void, {constant(I64, code), orZero(detail)});
}

}  // namespace glassbox::ir
