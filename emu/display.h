#pragma once

#include <vector>

#include "ir/integers.h"

namespace glassbox::emu {

struct Frame {
    unsigned width = 0;
    unsigned height = 0;
    std::vector<u32> pixels;  // 0x00RRGGBB, row by row from the top.
};

class Display {
public:
    virtual ~Display() = default;
    // What the screen shows now. The guest cannot tell that it was asked.
    virtual Frame render() const = 0;
};

}  // namespace glassbox::emu
