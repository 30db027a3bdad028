#pragma once

#include <array>

#include "emu/base/state_visitor.h"
#include "emu/io/network.h"

namespace glassbox::devices::e1000 {

inline constexpr u16 kVendorId = 0x8086, kDeviceId = 0x100e;

// A write-protected Microwire EEPROM of 64 words, laid out as in section 5.6.
class Eeprom {
public:
    explicit Eeprom(const emu::MacAddress& address);

    u16 word(unsigned index) const { return words_[index % words_.size()]; }
    void drive(bool isSelected, bool clock, bool input);
    bool output() const;
    void visitState(emu::StateVisitor& v) { v("clock", clock_)("bits", bits_)("command", command_); }

private:
    std::array<u16, 64> words_{};
    bool clock_ = false;
    u32 bits_ = 0;  // Clocked in, from the start bit on.
    u32 command_ = 0;
};

}  // namespace glassbox::devices::e1000
