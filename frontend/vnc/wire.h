#pragma once

#include <array>
#include <cstdint>

// What the emulator and its program glassbox-vnc say to each other, on that program's standard input.
namespace glassbox::frontend::vnc {

// From glassbox-vnc.
struct Report {
    enum class Kind : std::uint32_t {
        Listening,  // After this, and after each WantsFrame, one frame may be sent.
        Viewers,    // How many there are.
        WantsFrame,
        Symbol,    // An X keysym, and whether it goes down.
        LinuxKey,  // The same with Linux's number.
        Pointer,   // Its x and y in pixels, and the buttons as RFB has them.
    };

    Kind kind;
    std::array<std::uint32_t, 3> values;
};

// To it. The pixels follow, as in emu::Frame.
struct FrameHeader {
    std::uint32_t width, height;
};

}  // namespace glassbox::frontend::vnc
