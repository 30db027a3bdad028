#include "ir/interpreter/program_writer.h"

#include <cstring>
#include <stdexcept>
#include <utility>

#include "ir/float_stack.h"
#include "ir/page.h"
#include "ir/reference/evaluate.h"

namespace glassbox::ir {

namespace {

constexpr unsigned kStateBegin = offsetof(Context, state);
constexpr unsigned kStateEnd = kStateBegin + Context::kStateBytes;
constexpr unsigned kScratchBegin = offsetof(Context, scratch);
constexpr u16 kCodePage = offsetof(Context, hot) + offsetof(Context::Hot, codePage);

constexpr bool fitsAddend(i64 number) { return number == static_cast<i32>(number); }

}  // namespace

std::size_t ProgramWriter::emit(Step step) {
    step.startsInstruction = std::exchange(instructionIsPending_, false) ? 1 : 0;
    step.instructionOffset = instructionOffset_;
    steps_.push_back(step);
    return steps_.size() - 1;
}

void ProgramWriter::emitPayload(const void* payload, std::size_t bytes) {
    std::memcpy(static_cast<void*>(&steps_.emplace_back()), payload, bytes);
}

void ProgramWriter::startPendingInstruction() {
    if (instructionIsPending_) {
        emit({Action::Nop});
    }
}

u16 ProgramWriter::temporary(unsigned bytes) {
    const unsigned offset =
        std::exchange(nextTemporary_, nextTemporary_ + std::bit_ceil(std::max(bytes, 8U)));
    if (nextTemporary_ > kScratchBegin + Context::kScratchBytes) {
        throw std::length_error("a region has too many values to interpret");
    }
    return offset;
}

void ProgramWriter::setPlace(Value value, Place place) {
    facts_[value.index].place = place;
    if (place.offset >= kStateBegin && place.offset < kStateEnd) {
        inSlots_.push_back(value);
    }
}

void ProgramWriter::copy(u16 to, Place from, Type type) {
    if (type.isWord()) {
        emit({.action = member(Action::Move, type.bits()), .out = to, .b = from.offset, .imm = from.addend});
    } else {
        emit({.action = Action::Copy, .out = to, .a = from.offset, .aux = static_cast<u16>(type.bytes())});
    }
}

// The offset of the value itself, with no addend.
u16 ProgramWriter::plain(Value value) {
    const Place place = placeOf(value);
    if (place.addend == 0) {
        return place.offset;
    }
    const u16 offset = temporary(sizeof(u64));
    copy(offset, place, typeOf(value));
    return offset;
}

// Before guest state in [begin, end) changes, moves out the values there that are still to be used.
void ProgramWriter::vacate(unsigned begin, unsigned end, unsigned firstUseToKeep) {
    std::erase_if(inSlots_, [&](Value value) {
        Facts& facts = facts_[value.index];
        const bool isHit = facts.place.offset >= begin && facts.place.offset < end;
        if (isHit && facts.lastUse >= firstUseToKeep) {
            const u16 offset = temporary(typeOf(value).bytes());
            copy(offset, std::exchange(facts.place, {offset}), typeOf(value));
        }
        return isHit || facts.lastUse < position_.index;
    });
}

void ProgramWriter::vacateState(unsigned firstUseToKeep) { vacate(kStateBegin, kStateEnd, firstUseToKeep); }

// Comes after the operands' places have been taken: a step reads them before it writes.
u16 ProgramWriter::defineResult(unsigned bytesWritten) {
    const SlotId slot = facts_[position_.index].destination;
    u16 offset = 0;
    if (slot != kNoSlot && region_->layout->slots[slot].type.bytes() == bytesWritten) {
        offset = slotOffset(slot);
        vacate(offset, offset + bytesWritten, position_.index + 1);
    } else {
        offset = temporary(bytesWritten);
    }
    setPlace(position_, {offset, bytesWritten == sizeof(u64)});
    return offset;
}

void ProgramWriter::put(SlotId slot, Value value, unsigned firstUseToKeep) {
    const u16 offset = slotOffset(slot);
    const Place from = placeOf(value);
    if (from.offset != offset || from.addend != 0) {
        vacate(offset, offset + typeOf(value).bytes(), firstUseToKeep);
        copy(offset, from, typeOf(value));
    }
}

// Writing a pending value early is always right, so the interpreter needs no tables for faults.
void ProgramWriter::writeState(StateMap map) {
    for (const StateEntry& entry : region_->entries(map)) {
        put(entry.slot, entry.value, position_.index);
    }
}

u16 ProgramWriter::writeLiteral(const Bits& bits, unsigned bytes) {
    const u16 offset = temporary(std::max<unsigned>(bytes, sizeof(Step)));
    for (unsigned done = 0; done < bytes; done += sizeof(Step)) {
        emit({.action = Action::Literal, .out = static_cast<u16>(offset + done)});
        emitPayload(&bits.words[done / sizeof(u64)], sizeof(Step));
    }
    return offset;
}

void ProgramWriter::writeConstant(const Inst& inst) {
    if (const i64 number = inst.type.isWord() ? signExtend(inst.literal(), inst.type.bits()) : 0;
        inst.type.isWord() && fitsAddend(number)) {
        return setPlace(position_,
                        {inst.op == Op::Const ? Program::kZero : kCodePage, false, static_cast<i32>(number)});
    }
    const u16 offset = writeLiteral(region_->constant(inst), inst.type.bytes());
    if (inst.op == Op::CodeAddress) {
        emit({.action = member(Action::Integer, 64), .out = offset, .a = offset, .b = kCodePage});
    }
    setPlace(position_, {offset});
}

// Succeeds if the result is some of its operand's bytes, or those plus a constant.
bool ProgramWriter::aliasOperand(const Inst& inst) {
    Place place = placeOf(inst.args[0]);
    const Type from = typeOf(inst.args[0]);
    switch (inst.op) {
        case Op::Add: {
            const Place other = placeOf(inst.args[1]);
            if (!inst.type.isWord() || other.offset != Program::kZero ||
                !fitsAddend(i64{place.addend} + other.addend)) {
                return false;
            }
            place = {place.offset, false, place.addend + other.addend};
            break;
        }
        case Op::Trunc:
        case Op::ZExt:
        case Op::IntToPtr:
        case Op::PtrToInt:
        case Op::AddrSpaceCast:
            if (!from.isWord() || !inst.type.isWord() || inst.type == I1 ||
                (inst.type.bits() > from.bits() && !place.isZeroExtended)) {
                return false;
            }
            place.isZeroExtended &= inst.type.bits() >= from.bits();
            break;
        case Op::Bitcast:
        case Op::LowHalf: place = {plain(inst.args[0])}; break;
        case Op::HighHalf: place = {static_cast<u16>(plain(inst.args[0]) + inst.type.bytes())}; break;
        case Op::ExtractLane: place = {static_cast<u16>(place.offset + inst.aux * inst.type.bytes())}; break;
        default: return false;
    }
    setPlace(position_, place);
    return true;
}

bool ProgramWriter::writeWordOp(const Inst& inst) {
    const Type from = typeOf(inst.args[0]);
    if (!inst.type.isWord() || !from.isWord()) {
        return false;
    }
    Step step{.bytes = static_cast<u8>(inst.type.bytes()), .aux = inst.aux};
    Value second = inst.args[1];
    if (isPlainInteger(inst.op) || inst.op == Op::ICmp) {
        step.action = inst.op == Op::ICmp ? member(Action::Compare, from.bits())
                                          : member(Action::Integer, from.bits(), inst.op);
        step.a = plain(inst.args[0]);
    } else if (inst.op == Op::ZExt || inst.op == Op::SExt) {
        step.action = member(inst.op == Op::ZExt ? Action::Integer : Action::SignExtend, from.bits());
        step.a = Program::kZero;
        second = inst.args[0];
    } else if (inst.op == Op::Select && inst.type != I1) {
        step.action = Action::Select;
        step.aux = plain(inst.args[0]);
        step.a = plain(inst.args[1]);
        second = inst.args[2];
    } else {
        return false;
    }
    step.b = placeOf(second).offset;
    step.imm = placeOf(second).addend;
    step.out = defineResult(inst.op == Op::ICmp ? 1 : sizeof(u64));
    emit(step);
    return true;
}

void ProgramWriter::writeEvaluation(const Inst& inst) {
    Step step{Action::Evaluate, static_cast<u8>(std::max<unsigned>(inst.type.bytes(), sizeof(u64)))};
    step.a = plain(inst.args[0]);
    step.b = plain(inst.args[1]);
    step.aux = plain(inst.args[2]);
    step.imm = plain(inst.args[3]);
    step.out = defineResult(step.bytes);
    emit(step);
    const Operation operation = operationOf(*region_, inst);
    static_assert(sizeof operation <= sizeof(Step));
    emitPayload(&operation, sizeof operation);
}

void ProgramWriter::writeElementAccess(const Inst& inst) {
    const StateArray& array = region_->layout->arrays[inst.aux];
    const bool isGet = inst.op == Op::GetElement;
    const Step step{.action = isGet ? Action::GetElement : Action::PutElement,
                    .bytes = static_cast<u8>(array.type.bytes()),
                    .out = isGet ? temporary(array.stride()) : plain(inst.args[1]),
                    .a = plain(inst.args[0]),
                    .b = stateOffset(array.offset),
                    .aux = static_cast<u16>(array.count - 1),
                    .imm = static_cast<i32>(array.stride())};
    emit(step);
    if (isGet) {
        setPlace(position_, {step.out});
    }
}

void ProgramWriter::writeStackCommand(const Inst& inst) {
    const Step step{.action = Action::Stack,
                    .bytes = static_cast<u8>(std::min(typeOf(inst.args[0]).bytes(), I128.bytes())),
                    .out = temporary(sizeof(Bits)),
                    .a = plain(inst.args[0]),
                    .b = stateOffset(region_->layout->floatStackOffset()),
                    .aux = static_cast<u16>(stack::requestOf(inst)),
                    .imm = static_cast<i32>(inst.imm)};
    emit(step);
    setPlace(position_, {step.out});
}

// For the steps that take three words and give one.
void ProgramWriter::writeCall(Action action, const Inst& inst, u8 detail) {
    const Place second = placeOf(inst.args[1]);
    const Step step{.action = action,
                    .bytes = detail,
                    .out = temporary(sizeof(u64)),
                    .a = plain(inst.args[0]),
                    .b = second.offset,
                    .aux = plain(inst.args[2]),
                    .imm = second.addend};
    emit(step);
    setPlace(position_, {step.out});
}

void ProgramWriter::writeMark(const Inst& inst) {
    startPendingInstruction();
    if (hasFarMarks_) {
        emit({.action = Action::Page, .imm = inst.codeOffset() & ~i32{kPageOffsetMask}});
    }
    instructionOffset_ = inst.codeOffset() & kPageOffsetMask;
    instructionIsPending_ = true;
    if (inst.op == Op::Checkpoint && region_->defersState) {
        emit({Action::Checkpoint});
    }
    if ((block_ == 0 || !hasLoops_) && latestUse_ <= position_.index) {
        nextTemporary_ = firstReusableTemporary_;
    }
}

void ProgramWriter::writeInstruction() {
    const Inst& inst = (*region_)[position_];
    if (facts_[position_.index].lastUse == 0 && info(inst.op).isPure()) {
        return;
    }
    if (info(inst.op).has(kMapped) || inst.op == Op::Call) {
        writeState(inst.op == Op::Call ? region_->edges[inst.imm].writes : inst.stateMap());
    }
    switch (inst.op) {
        case Op::Nop:
        case Op::Param:
        case Op::Fence:  // CPUs run in turn, so accesses are in order already.
        case Op::Prefetch: return;
        case Op::Const:
        case Op::CodeAddress: return writeConstant(inst);
        case Op::Mark:
        case Op::Checkpoint: return writeMark(inst);
        case Op::Get:
            setPlace(position_, {slotOffset(inst.aux)});
            if (inst.aux == region_->layout->floatFlags) {  // It changes without a put.
                vacate(slotOffset(inst.aux), slotOffset(inst.aux) + 1, position_.index);
            }
            return;
        case Op::Put:
            return facts_[position_.index].startsFlagRun ? writeFlagRun(flagRuns_[flagRunsWritten_++])
                                                         : put(inst.aux, inst.args[0], position_.index + 1);
        case Op::GetElement:
        case Op::PutElement: return writeElementAccess(inst);
        case Op::FStack:
        case Op::FStackPeek: return writeStackCommand(inst);
        case Op::Delay: {
            const Place span = placeOf(inst.args[0]);
            const u16 out = defineResult(sizeof(u64));
            emit({.action = Action::Delay, .out = out, .b = span.offset, .imm = span.addend});
            return;
        }
        case Op::Load:
        case Op::LoadIf:
        case Op::Store:
        case Op::StoreIf: return writeAccess(inst);
        case Op::CompareSwap:
        case Op::LoadLinked:
        case Op::StoreConditional: return writeAtomic(inst);
        case Op::IsLinked: return setPlace(position_, {writeLinkTest(inst.args[0])});
        case Op::Unlink: return writeLinkHeld(false);
        case Op::IsCode: return setPlace(position_, {});
        case Op::CopyAhead:
        case Op::FillAhead:
            writeCall(Action::RunAhead, inst, inst.imm);
            return emitPayload(&inst.op, sizeof inst.op);
        case Op::CallHelper:
            vacateState(position_.index + 1);
            writeCall(Action::Helper, inst, region_->helpers[inst.aux]->isLocal ? 1 : 0);
            return emitPayload(&region_->helpers[inst.aux]->function, sizeof(Helper::function));
        case Op::Jump:
        case Op::Branch: return writeBranch(inst);
        case Op::Exit:
        case Op::Call: return writeExit(inst);
        case Op::Trap:
        case Op::TrapIf: return writeTrap(inst);
        default:
            if (!aliasOperand(inst) && !writeWordOp(inst)) {
                writeEvaluation(inst);
            }
    }
}

Program ProgramWriter::write(const Region& region) {
    region_ = &region;
    facts_.assign(region.insts.size(), {});
    steps_.clear();
    flagRuns_.clear();
    flagRunsWritten_ = 0;
    jumps_.clear();
    blockStarts_.clear();
    nextTemporary_ = kScratchBegin;
    latestUse_ = 0;
    instructionIsPending_ = hasFarMarks_ = hasLoops_ = false;
    findUses();
    for (BlockId block = 0; block < region.blockCount(); ++block) {
        for (u16 index = region.blocks[block].begin; region.insts[index].op == Op::Param; ++index) {
            facts_[index].place = {temporary(region.insts[index].type.bytes())};
        }
    }
    firstReusableTemporary_ = nextTemporary_;
    for (block_ = 0; block_ < region.blockCount(); ++block_) {
        inSlots_.clear();
        blockStarts_.push_back(steps_.size());
        for (position_.index = region.blocks[block_].begin; position_.index < region.blocks[block_].end;
             ++position_.index) {
            writeInstruction();
            latestUse_ = std::max<unsigned>(latestUse_, facts_[position_.index].lastUse);
        }
        startPendingInstruction();
    }
    for (const auto& [jump, target] : jumps_) {
        steps_[jump].imm = static_cast<i32>(blockStarts_[target] - jump);
    }
    return {region.layout, steps_, region.defersState};
}

}  // namespace glassbox::ir
