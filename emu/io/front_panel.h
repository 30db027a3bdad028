#pragma once

#include "emu/io/channel.h"

// What a person does at the front of a computer. Boards of revision 2 have none of these.
namespace glassbox::emu::channel {

inline constexpr Channel kPowerButton{"power-button"};  // A byte for each press.
inline constexpr Channel kNmiButton{"nmi-button"};      // Likewise.
inline constexpr Channel kTray{"tray"};                 // Numbered. See devices::Tray.

}  // namespace glassbox::emu::channel
