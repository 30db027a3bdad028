#pragma once

#include <optional>

#include "devices/bytes.h"
#include "emu/bus/bus.h"

// A graphics mode for a kernel, set through the VGA BIOS (VESA BIOS Extension 3.0). Real-mode code lists the
// modes in RAM, reads the one to set from a port, and leaves the outcome in RAM too.
namespace glassbox::devices::pc::vbe {

// Zero means no preference.
struct Request {
    u32 width, height, depth;
};

// Offsets in a ModeInfoBlock.
enum ModeField : u8 {
    kAttributes = 0,
    kPitch = 16,
    kWidth = 18,
    kHeight = 20,
    kDepth = 25,
    kMemoryModel = 27,
    kColourFields = 31,  // The size and then the position of red, green and blue.
    kAddress = 40,
};

struct Screen {
    static constexpr unsigned kControllerBytes = 512, kModeBytes = 256, kColourCount = 256;

    u16 number = 0;
    Bytes controller = Bytes(kControllerBytes), mode = Bytes(kModeBytes);
    Bytes palette = Bytes(kColourCount * 3);  // Red, green and blue of 8 bits each. Empty for direct colour.
};

Bytes modeSettingCode(u16 port);
// What the port gives: the listed mode that is nearest to the request.
u16 chooseMode(emu::Bus& bus, const Request& request);
// Nothing if no mode was set.
std::optional<Screen> readScreen(emu::Bus& bus, const Request& request);

}  // namespace glassbox::devices::pc::vbe
