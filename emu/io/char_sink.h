#pragma once

#include "ir/integers.h"

namespace glassbox::emu {

// Where a serial port's output goes.
class CharSink {
public:
    virtual ~CharSink() = default;
    virtual void put(u8 byte) = 0;
};

}  // namespace glassbox::emu
