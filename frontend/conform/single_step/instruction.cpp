#include "frontend/conform/single_step/instruction.h"

#include <fmt/core.h>

namespace glassbox::conform::single_step {

Instruction::Instruction(const Record& of)
    : record(of), length(of.bytes.size() - (of.chip != Chip::I8086 && of.bytes.size() > 1 ? 1 : 0)) {
    auto next = [&, index = std::size_t{0}]() mutable -> u8 {
        return index < of.bytes.size() ? of.bytes[index++] : 0;
    };
    const bool is386 = of.chip == Chip::I80386;
    for (opcode = next();; opcode = next()) {
        if (isOneOf({0x26, 0x2e, 0x36, 0x3e})) {
            segmentPrefix = static_cast<Register>(Es + bitField(opcode, 3, 2));
        } else if (is386 && isIn(0x64, 0x65)) {
            segmentPrefix = opcode == 0x64 ? Fs : Gs;
        } else if (is386 && isIn(0x66, 0x67)) {
            (opcode == 0x66 ? hasWideOperands : hasWideAddresses) = true;
        } else if (opcode == 0xf0) {
            isLocked = true;
        } else if (isIn(0xf2, 0xf3)) {
            repeats = true;
        } else {
            break;
        }
    }
    if (opcode == 0x0f && of.chip != Chip::I8086) {
        opcode = opcode << 8 | next();
    }
    modrm = next();
    sib = next();
}

bool Instruction::hasModrm() const {
    return (opcode < 0x40 && opcode % 8 < 4) || isOneOf({0x62, 0x63, 0x69, 0x6b}) || isIn(0x80, 0x8f) ||
           isGroup() || isIn(0xc4, 0xc7) || isIn(0xd8, 0xdf) || isIn(0xf00, 0xf03) || isIn(0xf90, 0xf9f) ||
           isIn(0xfa3, 0xfa5) || isIn(0xfab, 0xfbf);
}

bool Instruction::isGroup() const {
    return isIn(0x80, 0x83) || isShift() || isOneOf({0xf6, 0xf7, 0xfe, 0xff, 0xf00, 0xf01, 0xfba});
}

// Intel SDM vol. 2, LOCK.
bool Instruction::isLockable() const {
    return hasMemoryOperand() &&
           ((opcode < 0x38 && opcode % 8 < 2) || (isIn(0x80, 0x83) && reg() != 7) ||
            isOneOf({0x86, 0x87, 0xfab, 0xfb3, 0xfbb}) || (isIn(0xf6, 0xf7) && reg() / 2 == 1) ||
            (isIn(0xfe, 0xff) && reg() < 2) || (opcode == 0xfba && reg() > 4));
}

bool Instruction::interrupts() const {
    const bool pushedFrame = static_cast<u16>(record.before(Sp) - record.after(Sp)) == 6;
    return record.vector || (pushedFrame && (isIn(0xcc, 0xce) || isDivision()));
}

std::string Instruction::name() const {
    return fmt::format("{:0{}X}{}", opcode, opcode < 0x100 ? 2 : 4,
                       isGroup() ? fmt::format(".{}", reg()) : "");
}

}  // namespace glassbox::conform::single_step
