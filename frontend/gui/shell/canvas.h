#pragma once

#include <imgui.h>

#include <bitset>

#include "frontend/gui/shell/desktop.h"

namespace glassbox::gui {

// Dear ImGui on a window, in units of one pixel. Building a frame is cheap, so each event gets frames of its
// own and none is lost or reordered on a slow host; only the last frame is painted.
class Canvas {
public:
    explicit Canvas(Desktop& desktop);
    Canvas(const Canvas&) = delete;
    Canvas& operator=(const Canvas&) = delete;
    ~Canvas();

    void feed(const SDL_Event& event);
    void beginFrame(float zoom);
    void endFrame();
    // Paints the latest frame, unless it is what the window shows already.
    void present(std::size_t textureVersion);

private:
    Desktop& desktop_;
    SDL_GLContext context_;
    float scale_ = 0;
    ImVec2 mouse_{-FLT_MAX, -FLT_MAX};
    std::bitset<3> buttons_;
    std::size_t shownHash_ = 0;
};

}  // namespace glassbox::gui
