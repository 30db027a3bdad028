#include "cpu/x86/translator.h"

#include <Zydis/Register.h>

#include "cpu/x86/access_tag.h"
#include "cpu/x86/control_bits.h"
#include "cpu/x86/system/debug.h"

namespace glassbox::x86 {
namespace {

struct GprPart {
    unsigned number;
    unsigned shift = 0;
};

// Zydis lists AL to BL, AH to BH and SPL to R15B, and then sixteen registers of each larger size.
GprPart partOf(ZydisRegister name) {
    static_assert(ZYDIS_REGISTER_RAX - ZYDIS_REGISTER_AX == 2 * kGprCount);
    if (name >= ZYDIS_REGISTER_AX) {
        return {(name - ZYDIS_REGISTER_AX) % kGprCount};
    }
    if (name < ZYDIS_REGISTER_AH) {
        return {static_cast<unsigned>(name - ZYDIS_REGISTER_AL)};
    }
    return {static_cast<unsigned>(name - ZYDIS_REGISTER_AH), name <= ZYDIS_REGISTER_BH ? 8U : 0U};
}

bool isRelativeToIp(const ZydisDecodedOperandMem& memory) {
    return memory.base == ZYDIS_REGISTER_RIP || memory.base == ZYDIS_REGISTER_EIP;
}

// The alignment that #AC asks of a type. Intel SDM vol. 3, table 6-7; vectors are exempt.
unsigned checkedAlignmentLog2(Type type) { return type.bits() >= 128 ? 0 : std::bit_width(type.bytes()) - 1; }

}  // namespace

ZydisRegisterClass Translator::registerClass(unsigned index) const {
    return isRegister(index) ? ZydisRegisterGetClass(operand(index).reg.value) : ZYDIS_REGCLASS_INVALID;
}

unsigned Translator::registerNumber(unsigned index) const {
    return static_cast<u8>(ZydisRegisterGetId(operand(index).reg.value));
}

void Translator::loadPatchedFields() {
    const auto& raw = info().raw;
    for (unsigned index = 0; index < operandCount(); ++index) {
        const ZydisDecodedOperand& each = operand(index);
        if (isImmediate(index) && raw.imm[0].size != 0 && raw.imm[1].size == 0 && !each.imm.is_relative) {
            patchedImmediate_ = lifter_.loadIfPatched(raw.imm[0].offset, ir::intType(raw.imm[0].size));
        }
        // Any other size may take several stores.
        const bool isOneWord = each.size <= 64 && std::has_single_bit(each.size);
        if (isMemory(index) && raw.disp.size != 0 && isOneWord && !isRelativeToIp(each.mem)) {
            patchedDisplacement_ = lifter_.loadIfPatched(raw.disp.offset, ir::intType(raw.disp.size));
        }
    }
}

u64 Translator::immediate(unsigned index) const {
    lifter_.relyOn(info().raw.imm[0].offset, info().raw.imm[0].size / 8);
    return operand(index).imm.value.u;
}

Value Translator::read(unsigned index, Type type) {
    if (isRegister(index)) {
        const GprPart part = partOf(operand(index).reg.value);
        return trunc(type, lshr(gpr(part.number), part.shift));
    }
    if (isMemory(index)) {
        return load(type, address(index));
    }
    if (!patchedImmediate_) {
        return constant(type, immediate(index));
    }
    return trunc(type,
                 operand(index).imm.is_signed ? sext(I64, patchedImmediate_) : zext(I64, patchedImmediate_));
}

Value Translator::readForUpdate(unsigned index) {
    return isMemory(index) ? load(sizeOf(index), address(index), {.forWrite = true}) : read(index);
}

void Translator::write(unsigned index, Value value) {
    if (isMemory(index)) {
        return store(address(index), value);
    }
    const GprPart part = partOf(operand(index).reg.value);
    put(slot::Gpr0 + part.number, merged(part.number, value, part.shift));
}

Value Translator::merged(unsigned number, Value value, unsigned shift) {
    const unsigned bits = typeOf(value).bits();
    const Value wide = zext(I64, value);
    return bits >= 32 ? wide : bitOr(bitAnd(gpr(number), ~(lowMask(bits) << shift)), shl(wide, shift));
}

void Translator::setGpr(unsigned number, Value value) { put(slot::Gpr0 + number, merged(number, value)); }

void Translator::setGprIf(Value condition, unsigned number, Value value) {
    const Value changed = merged(number, value);
    put(slot::Gpr0 + number, select(condition, changed, gpr(number)));
}

void Translator::writeRegisterIf(Value condition, unsigned index, Value value) {
    const GprPart part = partOf(operand(index).reg.value);
    const Value changed = merged(part.number, value, part.shift);
    put(slot::Gpr0 + part.number, select(condition, changed, gpr(part.number)));
}

Value Translator::effectiveAddress(const ZydisDecodedOperandMem& memory) {
    const Type type = addressSize();
    if (isRelativeToIp(memory)) {
        return trunc(type, nextIp(memory.disp.value));
    }
    Value sum;
    if (memory.base != ZYDIS_REGISTER_NONE) {
        sum = gpr(partOf(memory.base).number, type);
    }
    if (memory.index != ZYDIS_REGISTER_NONE && memory.type != ZYDIS_MEMOP_TYPE_VSIB) {
        const unsigned scaleLog2 = memory.scale > 1 ? std::countr_zero(memory.scale) : 0;
        const Value scaled = shl(gpr(partOf(memory.index).number, type), scaleLog2);
        sum = sum ? add(sum, scaled) : scaled;
    }
    if (patchedDisplacement_) {
        const Value displacement = sext(type, patchedDisplacement_);
        return sum ? add(sum, displacement) : displacement;
    }
    return sum ? add(sum, memory.disp.value) : constant(type, memory.disp.value);
}

Address Translator::address(unsigned index) {
    const ZydisDecodedOperandMem& memory = operand(index).mem;
    if (!operandAddress_) {
        operandAddress_ = effectiveAddress(memory);
    }
    const bool hasSegment = memory.segment != ZYDIS_REGISTER_NONE;
    return {hasSegment ? static_cast<SegmentId>(memory.segment - ZYDIS_REGISTER_ES) : Ds, operandAddress_};
}

SegmentId Translator::dataSegment() const {
    constexpr std::array<ZydisInstructionAttributes, kSegmentCount> kPrefixes{
        ZYDIS_ATTRIB_HAS_SEGMENT_ES, ZYDIS_ATTRIB_HAS_SEGMENT_CS, ZYDIS_ATTRIB_HAS_SEGMENT_SS,
        ZYDIS_ATTRIB_HAS_SEGMENT_DS, ZYDIS_ATTRIB_HAS_SEGMENT_FS, ZYDIS_ATTRIB_HAS_SEGMENT_GS};
    for (unsigned id = 0; id < kSegmentCount; ++id) {
        if ((info().attributes & kPrefixes[id]) != 0) {
            return static_cast<SegmentId>(id);
        }
    }
    return Ds;
}

bool Translator::isFlat(SegmentId segment) const {
    return mode_.is64Bit ? segment < Fs : bitSet(mode_.flatSegments, segment);
}

Value Translator::uncheckedLinear(const Address& address) {
    if (!isFlat(address.segment)) {
        // Thread-local data lies below its base. Past 2^32 it would fight its own page for a TLB entry.
        const ir::Type type = mode_.is64Bit ? I64 : I32;
        return zext(I64, add(zext(type, address.offset), trunc(type, get(slot::Base0 + address.segment))));
    }
    // Paging wraps the sum for us, and accesses off one base can then share their TLB check.
    if (const ir::Inst sum = region()[address.offset];
        !mode_.is64Bit && sum.type == I32 && sum.op == Op::Add) {
        const i64 displacement =
            signExtend(wordConstant(sum.args[1]).value_or(ir::Region::kNearDisplacement), 32);
        if (std::abs(displacement) < ir::Region::kNearDisplacement) {
            return add(zext(I64, sum.args[0]), displacement);
        }
    }
    return zext(I64, address.offset);
}

Value Translator::linear(const Address& address, unsigned bytes, bool write, Value condition) {
    const SegmentId segment = address.segment;
    if (!mode_.is64Bit && (segment == Cs || !isFlat(segment))) {  // As Segment::allows().
        const Value offset = zext(I32, address.offset);
        const Value end = add(zext(I64, sub(offset, get(slot::Lowest0 + segment))), bytes);
        const Value allowed = get((write ? slot::WritableBytes0 : slot::ReadableBytes0) + segment);
        const Value outside = icmp(Predicate::Ugt, end, allowed);
        raiseIf(condition ? bitAnd(condition, outside) : outside,
                segment == Ss ? Exception::StackFault : Exception::GeneralProtection,
                static_cast<Cause>(static_cast<unsigned>(write ? Cause::SegmentWrite : Cause::SegmentRead) +
                                   segment));
    }
    const Value result = uncheckedLinear(address);
    if (mode_.breakpoints != 0) {
        checkDataBreakpoints(*this, result, bytes, write, condition);
    }
    return result;
}

ir::AccessMode Translator::accessMode(Type type, SegmentId segment, const AccessOptions& options) const {
    const bool checksUser = mode_.checksAlignment && options.alignLog2 == 0;
    ir::AccessMode access;
    access.alignLog2 = checksUser ? checkedAlignmentLog2(type) : options.alignLog2;
    access.forWrite = options.forWrite;
    access.tag = (segment == Ss ? access_tag::kStack : 0) | (checksUser ? access_tag::kChecksUser : 0);
    return access;
}

Value Translator::load(Type type, const Address& address, const AccessOptions& options) {
    const Value at = linear(address, type.bytes(), options.forWrite, options.condition);
    const ir::AccessMode access = accessMode(type, address.segment, options);
    return options.condition ? loadIf(options.condition, type, at, access) : Builder::load(type, at, access);
}

void Translator::store(const Address& address, Value value, const AccessOptions& options) {
    const Value at = linear(address, typeOf(value).bytes(), true, options.condition);
    const ir::AccessMode access = accessMode(typeOf(value), address.segment, options);
    if (options.condition) {
        storeIf(options.condition, at, value, access);
    } else {
        Builder::store(at, value, access);
    }
}

void Translator::setFlags(const Flags& flags) {
    ir::SlotId id = slot::Cf;
    for (const Value flag : {flags.cf, flags.pf, flags.af, flags.zf, flags.sf, flags.of}) {
        if (flag) {
            put(id, flag);
        }
        ++id;
    }
}

void Translator::setFlagsIf(Value condition, Flags flags) {
    ir::SlotId id = slot::Cf;
    for (Value* flag : {&flags.cf, &flags.pf, &flags.af, &flags.zf, &flags.sf, &flags.of}) {
        if (*flag) {
            *flag = select(condition, *flag, get(id));
        }
        ++id;
    }
    setFlags(flags);
}

// Intel SDM vol. 1, appendix B.
Value Translator::condition(unsigned code) {
    const auto less = [this] {
        const Value sign = get(slot::Sf);
        return bitXor(sign, get(slot::Of));
    };
    const auto orZero = [this](Value test) { return bitOr(test, get(slot::Zf)); };
    Value holds;
    switch (bitField(code, 1, 3)) {
        case 0: holds = get(slot::Of); break;
        case 1: holds = get(slot::Cf); break;
        case 2: holds = get(slot::Zf); break;
        case 3: holds = orZero(get(slot::Cf)); break;
        case 4: holds = get(slot::Sf); break;
        case 5: holds = get(slot::Pf); break;
        case 6: holds = less(); break;
        default: holds = orZero(less()); break;
    }
    return bitSet(code, 0) ? bitNot(holds) : holds;
}

void Translator::requireCanonical(Value address) {
    const Value upperBits = ashr(address, mode_.hasFiveLevels ? 56 : 47);
    raiseIf(icmp(Predicate::Ugt, add(upperBits, 1), 1), Exception::GeneralProtection, Cause::NotCanonical);
}

bool Translator::require(bool condition, Exception exception, Cause cause) {
    if (!condition) {
        raise(exception, cause);
    }
    return condition;
}

Value Translator::invoke(const ir::Helper& helper, Value a, Value b, Value c) {
    for (Value* each : {&a, &b, &c}) {
        *each = *each ? zext(I64, *each) : *each;
    }
    hasInvoked_ = true;
    return callHelper(helper, a, b, c);
}

void Translator::setEdxEax(Value value) {
    setGpr(Rax, trunc(I32, value));
    setGpr(Rdx, lshr(value, 32));
}

Value Translator::nextIp(i64 delta) {
    if (isFlat(Cs)) {
        return lifter_.address(length() + delta);
    }
    // The instructions of a page share the difference.
    const Value page = lifter_.pageAddress(0);
    return add(sub(page, get(slot::Base0 + Cs)), lifter_.offsetInPage() + length() + delta);
}

}  // namespace glassbox::x86
