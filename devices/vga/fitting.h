#pragma once

#include "devices/models/workshop.h"
#include "devices/vga/register_bar.h"

// What the models of display cards share.
namespace glassbox::devices::vga {

inline constexpr DeviceProperty kWidthProperty{.name = "xres",
                                               .type = DeviceProperty::Type::Number,
                                               .meaning = "the width that its monitor prefers",
                                               .usual = Resolution{}.width};
inline constexpr DeviceProperty kHeightProperty{.name = "yres",
                                                .type = DeviceProperty::Type::Number,
                                                .meaning = "the height that its monitor prefers",
                                                .usual = Resolution{}.height};
inline constexpr DeviceProperty kEdidProperty{"edid", DeviceProperty::Type::Text, "off leaves out the EDID"};

// These read those three. The first throws InputError with the cause alone.
void checkMonitor(const DeviceConfig& config);
Resolution resolutionOf(const DeviceConfig& config);
Bytes edidOf(const DeviceConfig& config);

// Makes a VGA at the start of the device's own RAM, which becomes the screen. Returns its BAR 2.
enum class Role : u8 {
    Primary,    // It has the ports and, on a PC, the addresses of an IBM VGA.
    Secondary,  // It is reached only through its BARs.
    VbeOnly,
};
RegisterBar& fitVga(Workshop& shop, u32 memoryBytes, Role role);

}  // namespace glassbox::devices::vga
