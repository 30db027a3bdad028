#include "devices/e1000/eeprom.h"

#include <numeric>

#include "devices/bytes.h"

namespace glassbox::devices::e1000 {

namespace {
constexpr unsigned kAddressBits = 6, kCommandBits = 3 + kAddressBits;
constexpr u32 kRead = 0b110;
}  // namespace

Eeprom::Eeprom(const emu::MacAddress& address) {
    constexpr u16 kSum = 0xbaba, kValidWithIds = 0x4403;
    for (unsigned index = 0; index < 3; ++index) {
        words_[index] = littleEndian(address, 2 * index, 2);
    }
    words_[0x0a] = kValidWithIds;
    words_[0x0b] = words_[0x0d] = kDeviceId;
    words_[0x0c] = words_[0x0e] = kVendorId;
    words_.back() = kSum - std::accumulate(words_.begin(), words_.end(), 0);
}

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

}  // namespace glassbox::devices::e1000
