#pragma once

#include <array>

#include "emu/base/state_visitor.h"

namespace glassbox::devices::e1000 {

// The PHY of section 13.4.7.1. It settles on 1000 Mb/s and full duplex at once.
class Phy {
public:
    static constexpr unsigned kAddress = 1;

    void reset();
    u16 read(unsigned number) const { return registers_[number]; }
    // Returns whether that has negotiated the link anew.
    bool write(unsigned number, u16 value);
    bool isLoopedBack() const { return bitSet(registers_[0], 14); }
    void visitState(emu::StateVisitor& v) { v("registers", registers_); }

private:
    std::array<u16, 32> registers_{};
};

}  // namespace glassbox::devices::e1000
