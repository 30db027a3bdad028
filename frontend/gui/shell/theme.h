#pragma once

#include <imgui.h>

#include <string_view>

namespace glassbox::gui {

constexpr ImU32 rgb(unsigned colour, unsigned alpha = 0xff) {
    return IM_COL32(colour >> 16 & 0xff, colour >> 8 & 0xff, colour & 0xff, alpha);
}

// Colours of text.
namespace ink {
inline constexpr ImU32 kPlain = rgb(0xd5d9e0), kDim = rgb(0x7f8899), kHeading = rgb(0x9db2d6),
                       kKeyword = rgb(0x6cb6ff), kNumber = rgb(0xe0b070), kName = rgb(0x6fd0c8),
                       kType = rgb(0xc79bf0), kValue = rgb(0x92d67c), kChanged = rgb(0xff8f78),
                       kError = rgb(0xff6b6b), kCurrent = rgb(0xffd454);
}

// Colours of surfaces.
namespace paper {
inline constexpr ImU32 kFrame = rgb(0x111318), kPane = rgb(0x1b1e25), kTabs = rgb(0x16181e),
                       kRaised = rgb(0x2b303b), kHovered = rgb(0x394152), kAccent = rgb(0x3d84d6),
                       kSelected = rgb(0x3d84d6, 0x68), kLinked = rgb(0x3d84d6, 0x30),
                       kCurrent = rgb(0xffd454, 0x22);
}

// Sets Dear ImGui's style, and its font.
void applyTheme(float scale);

// One character's cell. All sizes are counted in these, so that they follow the scale.
ImVec2 cell();
// Unlike most of Dear ImGui's functions, it gives no character a meaning.
void label(ImU32 colour, std::string_view text);

}  // namespace glassbox::gui
