#pragma once

#include <string>

#include "ir/integers.h"

namespace glassbox::frontend {

// One -audiodev: where sound goes. The guest cannot tell, so stored machines do not hold it.
struct AudioSpec {
    enum class Kind : u8 { None, Wav, Sdl };

    std::string id;
    Kind kind = Kind::None;
    std::string path = "qemu.wav";  // As in QEMU.
    u32 rate = 44'100, channels = 2, bits = 16;
};

}  // namespace glassbox::frontend
