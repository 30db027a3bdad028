#include "frontend/gui/shell/theme.h"

#include <imgui_freetype.h>

#include <array>
#include <cmath>
#include <utility>

#include "frontend/gui/embed.h"

GLASSBOX_EMBEDDED(monospaceFont, DejaVuSansMono_ttf)

namespace glassbox::gui {

namespace {

constexpr float kFontPixels = 14;
// Latin, Greek, Cyrillic, punctuation, arrows, mathematics, boxes, shapes, and the replacement character.
constexpr std::array<ImWchar, 13> kGlyphs{0x20,   0x24f,  0x370,  0x4ff,  0x2010, 0x20bf, 0x2190,
                                          0x23ff, 0x2500, 0x25ff, 0xfffd, 0xfffd, 0};

constexpr auto kColours = std::to_array<std::pair<ImGuiCol, ImU32>>({
    {ImGuiCol_Text, ink::kPlain},
    {ImGuiCol_TextDisabled, ink::kDim},
    {ImGuiCol_WindowBg, paper::kFrame},
    {ImGuiCol_MenuBarBg, paper::kFrame},
    {ImGuiCol_PopupBg, rgb(0x22262f)},
    {ImGuiCol_Border, paper::kHovered},
    {ImGuiCol_Separator, paper::kHovered},
    {ImGuiCol_FrameBg, paper::kFrame},
    {ImGuiCol_FrameBgHovered, paper::kHovered},
    {ImGuiCol_FrameBgActive, paper::kHovered},
    {ImGuiCol_Button, paper::kRaised},
    {ImGuiCol_ButtonHovered, paper::kHovered},
    {ImGuiCol_ButtonActive, paper::kAccent},
    {ImGuiCol_Header, paper::kRaised},
    {ImGuiCol_HeaderHovered, paper::kSelected},
    {ImGuiCol_HeaderActive, paper::kAccent},
    {ImGuiCol_CheckMark, ink::kKeyword},
    {ImGuiCol_ScrollbarBg, 0},
    {ImGuiCol_ScrollbarGrab, paper::kHovered},
    {ImGuiCol_DragDropTarget, paper::kAccent},
    {ImGuiCol_NavHighlight, 0},
    {ImGuiCol_ModalWindowDimBg, 0},
});

void loadFont(float pixels) {
    ImFontAtlas& atlas = *ImGui::GetIO().Fonts;
    atlas.Clear();
    atlas.FontBuilderIO = ImGuiFreeType::GetBuilderForFreeType();
    ImFontConfig config;
    config.FontDataOwnedByAtlas = false;
    config.FontBuilderFlags = ImGuiFreeTypeBuilderFlags_LightHinting;
    const std::string_view font = monospaceFont();
    atlas.AddFontFromMemoryTTF(const_cast<char*>(font.data()), font.size(), pixels, &config, kGlyphs.data());
}

}  // namespace

void applyTheme(float scale) {
    ImGuiStyle& style = ImGui::GetStyle();
    style = {};
    for (const auto& [role, colour] : kColours) {
        style.Colors[role] = ImGui::ColorConvertU32ToFloat4(colour);
    }
    style.WindowPadding = {10, 8};
    style.FramePadding = {7, 3};
    style.ItemSpacing = {6, 5};
    style.FrameRounding = 3;
    style.PopupRounding = style.WindowRounding = 4;
    style.ScrollbarSize = 10;
    style.DisabledAlpha = 0.4F;
    style.ScaleAllSizes(scale);
    loadFont(std::round(kFontPixels * scale));
}

ImVec2 cell() { return {ImGui::GetFont()->GetCharAdvance('0'), std::round(ImGui::GetFontSize() * 1.07F)}; }

void label(ImU32 colour, std::string_view text) {
    ImGui::PushStyleColor(ImGuiCol_Text, colour);
    ImGui::TextUnformatted(text.empty() ? "" : text.data(),
                           text.empty() ? nullptr : text.data() + text.size());
    ImGui::PopStyleColor();
}

}  // namespace glassbox::gui
