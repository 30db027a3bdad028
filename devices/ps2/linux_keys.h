#pragma once

#include <linux/input-event-codes.h>

#include <array>
#include <utility>

#include "ir/integers.h"

namespace glassbox::devices {

// Up to F12, Linux numbers keys as scan code set 1 does. These are the keys behind a prefix.
inline constexpr std::array<std::pair<u8, u16>, 18> kExtendedKeys{{
    {0x1c, KEY_KPENTER},
    {0x1d, KEY_RIGHTCTRL},
    {0x35, KEY_KPSLASH},
    {0x37, KEY_SYSRQ},
    {0x38, KEY_RIGHTALT},
    {0x47, KEY_HOME},
    {0x48, KEY_UP},
    {0x49, KEY_PAGEUP},
    {0x4b, KEY_LEFT},
    {0x4d, KEY_RIGHT},
    {0x4f, KEY_END},
    {0x50, KEY_DOWN},
    {0x51, KEY_PAGEDOWN},
    {0x52, KEY_INSERT},
    {0x53, KEY_DELETE},
    {0x5b, KEY_LEFTMETA},
    {0x5c, KEY_RIGHTMETA},
    {0x5d, KEY_COMPOSE},
}};

}  // namespace glassbox::devices
