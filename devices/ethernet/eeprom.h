#pragma once

#include <array>

#include "emu/base/state_visitor.h"

namespace glassbox::devices::ethernet {

// A write-protected Microwire EEPROM of 64 words, such as the 93C46.
class Eeprom {
public:
    using Words = std::array<u16, 64>;

    explicit Eeprom(const Words& words) : words_(words) {}

    u16 word(unsigned index) const { return words_[index % words_.size()]; }
    void drive(bool isSelected, bool clock, bool input);
    bool output() const;
    void visitState(emu::StateVisitor& v) { v("clock", clock_)("bits", bits_)("command", command_); }

private:
    Words words_;
    bool clock_ = false;
    u32 bits_ = 0;  // Clocked in, from the start bit on.
    u32 command_ = 0;
};

}  // namespace glassbox::devices::ethernet
