#include "devices/ethernet/eeprom.h"

namespace glassbox::devices::ethernet {

namespace {
constexpr unsigned kAddressBits = 6, kCommandBits = 3 + kAddressBits;
constexpr u32 kRead = 0b110;
}  // namespace

void Eeprom::drive(bool isSelected, bool clock, bool input) {
    if (!isSelected) {
        bits_ = command_ = 0;
    } else if (clock && !clock_ && (bits_ != 0 || input)) {
        command_ = bits_ < kCommandBits ? command_ << 1 | (input ? 1 : 0) : command_;
        ++bits_;
    }
    clock_ = clock;
}

// A read gives a zero, and then one word after another. Otherwise the pin says "ready".
bool Eeprom::output() const {
    if (bits_ < kCommandBits || command_ >> kAddressBits != kRead) {
        return true;
    }
    const u32 sent = bits_ - kCommandBits - 1;
    return bits_ > kCommandBits && bitSet(word(command_ + sent / 16), 15 - sent % 16);
}

}  // namespace glassbox::devices::ethernet
