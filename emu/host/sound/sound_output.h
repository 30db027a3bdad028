#pragma once

#include "emu/io/sound.h"

namespace glassbox::emu {

// Takes mixed sound, at a rate of its own.
class SoundOutput {
public:
    virtual ~SoundOutput() = default;
    // Once nothing more can be refused. Throws InputError.
    virtual void begin() {}
    virtual void write(std::span<const Sample> samples) = 0;
    // Throws InputError if some of it has been lost.
    virtual void finish() {}
};

}  // namespace glassbox::emu
