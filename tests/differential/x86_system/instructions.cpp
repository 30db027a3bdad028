// A case's instructions and their operands.

#include "tests/differential/x86_system/world.h"

namespace glassbox::x86::system_fuzz {

u64 World::aim(SegmentId id, unsigned number, unsigned bytes, unsigned addressBits) {
    using namespace attribute;
    u64 physical = page::kData + 0x100 + 16 * dice.below(0x1c0) + (dice.twists() ? dice.below(16) : 0);
    if (dice.twists() || dice.oneIn(odds_.pages / 4)) {
        physical = page::kSecondData - dice.below(bytes + 1);
    }
    CachedSegment& segment = r.segments[id];
    u64 offset = 0;
    if (r.is64Bit()) {
        if (id >= Fs) {
            segment.base = dice.pick({0, dice.someOf(lowMask(46)), 0 - dice.someOf(lowMask(46))});
        }
        u64 linear = alias(physical, 64);
        if (dice.twists()) {
            const u64 before = dice.below(bytes + 2);
            linear = dice.pick({u64{1} << 47, u64{1} << 47, ~lowMask(47), u64{1} << 32}) - before;
            physical = page::kPml4 - before;
        }
        if (id >= Fs && addressBits < 64) {
            segment.base = isCanonical(linear - 0x1230) ? linear - 0x1230 : 0;
        }
        offset = linear - (id >= Fs ? segment.base : 0);
        physical = addressBits < 64 && id < Fs && !bitSet(linear, 15) ? page::kData : physical;
    } else if (id == Ss || id == Cs || !usesDescriptors()) {
        if (id == Ss) {
            physical = stackAddress_ + 0x40 + (dice.twists() ? dice.below(8) : 0);
            offset = (r.gpr[Rsp] + physical - stackAddress_) & lowMask(segment.has(kBig) ? 32 : 16);
        } else {
            offset = (physical - segment.base % kArenaBytes) & UINT32_MAX;
        }
        if (id != Ss && id != Cs && dice.twists()) {
            segment = virtual8086Place(0, 0).segment;
            physical = offset = kArenaBytes - dice.below(bytes + 2);
        }
        if (r.isReal() && id != Cs && dice.oneIn(8)) {  // Unreal mode.
            segment.limit = (offset + dice.below(2 * bytes)) & 0xf'ffff;
        }
    } else {
        u16 attributes = kPlainData | dice.someOf(kBig) | dice.maybe(kExpandDown, 4) | 3 << kDplShift;
        attributes ^= dice.twists() ? dice.pick({kWritable, kCode}) : 0;
        const unsigned bits = (attributes & (kExpandDown | kBig)) == kExpandDown ? 16 : addressBits;
        const Place place = reach(physical, attributes, bits, bytes);
        segment = dice.twists() && dice.oneIn(2) ? CachedSegment{} : place.segment;
        segment.selector = segment.has(kPresent) ? 0x803 : 0;
        offset = place.offset;
    }
    setRegister(number, (r.gpr[number] & ~lowMask(addressBits)) | (offset & lowMask(addressBits)));
    const u64 linear =
        ((r.is64Bit() && id < Fs ? 0 : segment.base) + offset) & lowMask(r.is64Bit() ? 64 : 32);
    watchable_.insert(watchable_.end(), 2, linear);
    return physical;
}

// It is always [BX], at some size.
Operand World::memory(unsigned bytes) {
    constexpr std::array<u8, kSegmentCount> kOverrides{0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65};
    Operand operand{};
    unsigned bits = r.is64Bit() ? 64 : 8 * codeBytes();
    if (dice.oneIn(6)) {
        operand.prefixes.push_back(0x67);
        bits = bits == 32 ? 16 : 32;
    }
    SegmentId id = Ds;
    if (dice.oneIn(3)) {
        id = static_cast<SegmentId>(dice.pick({Es, Es, Ss, Ss, Fs, Fs, Gs, Gs, Cs}));
        operand.prefixes.push_back(kOverrides[id]);
    }
    operand.modRm = bits == 16 ? 7 : Rbx;
    operand.physical = aim(id, Rbx, bytes, bits);
    return operand;
}

Operand World::holding(u64 value, unsigned bytes) {
    if (dice.oneIn(2)) {
        setRegister(Rbx, (r.gpr[Rbx] & ~lowMask(8 * bytes)) | value);
        return inRegister(Rbx);
    }
    Operand operand = memory(bytes);
    put(operand.physical.value_or(0), value, bytes);
    return operand;
}

void World::fillStack(const std::vector<u64>& values, unsigned bytes, unsigned offset) {
    for (const u64 value : values) {
        put(stackAddress_ + offset, value, bytes);
        offset += bytes;
    }
}

void World::emit(std::initializer_list<u64> opcode, unsigned operandBytes) {
    instructionAddresses_.push_back(codeAddress_ + code_.size());
    if (operandBytes == sizeof(u64)) {
        code_.push_back(0x48);
    } else if (operandBytes != 0 && operandBytes != codeBytes()) {
        code_.push_back(0x66);
    }
    code_.insert(code_.end(), opcode.begin(), opcode.end());
}

void World::emit(std::initializer_list<u64> opcode, unsigned operandBytes, unsigned reg,
                 const Operand& operand) {
    const std::size_t start = code_.size();
    emit(opcode, operandBytes);
    code_.insert(code_.begin() + static_cast<std::ptrdiff_t>(start), operand.prefixes.begin(),
                 operand.prefixes.end());
    code_.push_back(operand.modRm | reg << 3);
}

void World::immediate(u64 value, unsigned bytes) {
    for (unsigned index = 0; index < bytes; ++index) {
        code_.push_back(value >> 8 * index);
    }
}

}  // namespace glassbox::x86::system_fuzz
