#pragma once

#include <span>
#include <vector>

#include "ir/integers.h"

namespace glassbox::emu {

struct Frame {
    unsigned width = 0;
    unsigned height = 0;
    std::vector<u32> pixels;  // 0x00RRGGBB, row by row from the top.
};

// A copy of all that decides a frame. It is cheap to take and to compare, and any thread can render it.
struct Picture {
    std::vector<u8> source;
    Frame (*renderer)(std::span<const u8> source) = nullptr;

    Frame render() const { return renderer(source); }
    bool operator==(const Picture&) const = default;
};

class Display {
public:
    virtual ~Display() = default;
    // What the screen shows now. The guest cannot tell that it was asked.
    virtual Picture capture() const = 0;
    Frame render() const { return capture().render(); }
};

}  // namespace glassbox::emu
