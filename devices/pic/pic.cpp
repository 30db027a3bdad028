#include "devices/pic/pic.h"

#include <array>
#include <bit>
#include <utility>

namespace glassbox::devices {

namespace {
constexpr unsigned kSpuriousLine = 7;
}  // namespace

std::span<const emu::Register> Pic::registers() const {
    using namespace emu;
    static const std::array kRegisters{
        readWrite(0, "COMMAND", &Pic::status, &Pic::writeCommand)
            .wide(1)
            .afterRead(&Pic::finishPoll)
            .then(&Pic::driveOutput),
        readWrite(1, "DATA", &Pic::mask, &Pic::writeData)
            .wide(1)
            .afterRead(&Pic::finishPoll)
            .then(&Pic::driveOutput),
        readWrite(kElcrOffset, "ELCR", &Pic::elcr_, &Pic::setElcr).wide(1).then(&Pic::driveOutput),
    };
    return kRegisters;
}

void Pic::reset() {
    state_ = {};
    elcr_ = 0;
    driveOutput();
}

emu::IrqLine Pic::line(unsigned number) {
    return emu::IrqLine{[this, bit = 1U << number](bool level) {
        if (level != ((levels_ & bit) != 0)) {
            levels_ ^= bit;
            state_.edges = (state_.edges | bit) & levels_;
            driveOutput();
        }
    }};
}

std::optional<unsigned> Pic::mostUrgent(u8 lines) const {
    if (lines == 0) {
        return std::nullopt;
    }
    return (std::countr_zero(std::rotr(lines, state_.highestPriority)) + state_.highestPriority) % 8;
}

std::optional<unsigned> Pic::pending() const {
    const u8 unmasked = requests() & ~state_.mask;
    u8 blocking = state_.hasSpecialMask ? state_.inService & ~state_.mask : state_.inService;
    if (state_.isFullyNested && slave_ != nullptr) {
        blocking &= ~(unmasked & 1U << kCascadeLine);
    }
    const std::optional<unsigned> line = mostUrgent(unmasked | blocking);
    return line && !bitSet(blocking, *line) ? line : std::nullopt;
}

std::optional<unsigned> Pic::accept() {
    const std::optional<unsigned> line = pending();
    if (line) {
        state_.edges &= ~(1U << *line);
        if (!state_.endsAutomatically) {
            state_.inService |= 1U << *line;
        } else if (state_.rotatesAutomatically) {
            state_.highestPriority = (*line + 1) % 8;
        }
    }
    output_.set(false);  // INT falls during the cycle, so that the master sees a slave's next request.
    driveOutput();
    return line;
}

u8 Pic::acknowledge() {
    const std::optional<unsigned> line = accept();
    if (line == kCascadeLine && slave_ != nullptr && !state_.isSingle) {
        return slave_->acknowledge();
    }
    return state_.vectorBase | line.value_or(kSpuriousLine);
}

u32 Pic::status() const {
    if (state_.isPolled) {
        const std::optional<unsigned> line = pending();
        return line ? 0x80 | *line : 0;
    }
    return state_.readsInService ? state_.inService : requests();
}

void Pic::finishPoll() {
    if (std::exchange(state_.isPolled, false)) {
        accept();
    }
}

void Pic::writeCommand(u32 value) {
    if (bitSet(value, 4)) {  // ICW1. PIIX ignores its level-triggered bit.
        state_ = {.expected = Expected::Icw2, .isSingle = bitSet(value, 1), .needsIcw4 = bitSet(value, 0)};
    } else if (bitSet(value, 3)) {  // OCW3
        state_.isPolled = bitSet(value, 2);
        state_.readsInService = bitSet(value, 1) ? bitSet(value, 0) : state_.readsInService;
        state_.hasSpecialMask = bitSet(value, 6) ? bitSet(value, 5) : state_.hasSpecialMask;
    } else {
        writeOcw2(value);
    }
}

void Pic::writeOcw2(u32 value) {
    const bool rotates = bitSet(value, 7), isSpecific = bitSet(value, 6), ends = bitSet(value, 5);
    if (!isSpecific && !ends) {
        state_.rotatesAutomatically = rotates;
        return;
    }
    const u8 candidates = state_.hasSpecialMask ? state_.inService & ~state_.mask : state_.inService;
    const std::optional<unsigned> line = isSpecific ? value % 8 : mostUrgent(candidates);
    if (line && ends) {
        state_.inService &= ~(1U << *line);
    }
    if (line && rotates) {
        state_.highestPriority = (*line + 1) % 8;
    }
}

void Pic::writeData(u32 value) {
    const Expected afterIcw3 = state_.needsIcw4 ? Expected::Icw4 : Expected::Mask;
    switch (state_.expected) {
        case Expected::Mask: state_.mask = value; break;
        case Expected::Icw2:
            state_.vectorBase = value & 0xf8;
            state_.expected = state_.isSingle ? afterIcw3 : Expected::Icw3;
            break;
        case Expected::Icw3: state_.expected = afterIcw3; break;  // The cascade is wired, not programmed.
        case Expected::Icw4:
            if (!bitSet(value, 0)) {
                log().unimplemented("ICW4 {:#x} asks for 8080 mode", value);
            }
            state_.endsAutomatically = bitSet(value, 1);
            state_.isFullyNested = bitSet(value, 4);
            state_.expected = Expected::Mask;
            break;
    }
}

}  // namespace glassbox::devices
