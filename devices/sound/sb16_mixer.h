#pragma once

#include <array>

#include "emu/base/state_visitor.h"

namespace glassbox::devices {

// The volumes and switches of the CT1745 mixer. As in QEMU, they do not change what is heard.
class Sb16Mixer {
public:
    u8 read(u8 index) const;
    void write(u8 index, u8 value);
    void reset();
    // The switch by which a Sound Blaster Pro plays in stereo.
    bool isStereo() const;

    void visitState(emu::StateVisitor& v) { v("values", values_); }

private:
    std::array<u8, 0x48> values_{};
};

}  // namespace glassbox::devices
