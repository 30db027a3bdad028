#pragma once

#include <memory>

#include "emu/host/sound/sound_output.h"

namespace glassbox::gui {

std::unique_ptr<emu::SoundOutput> openSdlSpeakers(u32 rate);

}  // namespace glassbox::gui
