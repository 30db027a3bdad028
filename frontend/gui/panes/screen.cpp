#include <SDL_opengl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frontend/gui/guest/guest_input.h"
#include "frontend/gui/guest/screen_feed.h"
#include "frontend/gui/shell/workbench.h"

namespace glassbox::gui {

namespace {

class ScreenPane final : public Pane {
public:
    ScreenPane(Workbench& bench, const emu::Display& display, emu::Mailbox& mailbox)
        : bench_(bench), feed_(display, mailbox), input_(mailbox) {
        glGenTextures(1, &texture_);
    }
    ~ScreenPane() override { glDeleteTextures(1, &texture_); }

    void refresh(emu::Debugger& /*debugger*/) override { feed_.captureNow(); }
    bool poll(bool isVisible) override { return isVisible && fetch(); }
    std::string text() const override { return fmt::format("{} by {} pixels\n", size_.x, size_.y); }

    void draw(Key /*key*/, bool isFocused) override {
        fetch();
        if (input_.isGrabbed() && !bench_.status().isRunning) {
            input_.release();
        }
        const ImVec2 corner = ImGui::GetCursorScreenPos(), room = ImGui::GetContentRegionAvail();
        if (room.x < 1 || room.y < 1) {
            return;
        }
        if (ImGui::InvisibleButton("screen", room) && wasFocusedAtPress_) {
            grab();
        }
        if (ImGui::IsItemActivated()) {
            wasFocusedAtPress_ = isFocused;
        }
        // Whole multiples stay sharp.
        const float fit = std::min(room.x / size_.x, room.y / size_.y);
        const float zoom = fit >= 1 && std::floor(fit) / fit > 0.85F ? std::floor(fit) : fit;
        const ImVec2 size{size_.x * zoom, size_.y * zoom};
        const ImVec2 at{std::floor(corner.x + (room.x - size.x) / 2),
                        std::floor(corner.y + (room.y - size.y) / 2)};
        ImDrawList& list = *ImGui::GetWindowDrawList();
        list.AddImage(reinterpret_cast<ImTextureID>(std::uintptr_t{texture_}), at,
                      {at.x + size.x, at.y + size.y});
        if (input_.isGrabbed()) {
            input_.pointAt((ImGui::GetMousePos().x - at.x) / size.x,
                           (ImGui::GetMousePos().y - at.y) / size.y);
            list.AddRect(corner, {corner.x + room.x, corner.y + room.y}, paper::kAccent, 0, 0, cell().x / 3);
        }
    }

    bool isGuestInput() const override { return true; }
    bool isGrabbing() const override { return input_.isGrabbed(); }
    void loseFocus() override { input_.release(); }

    void type(const SDL_Event& event) override {
        const SDL_Keysym& symbol = event.key.keysym;
        if (event.type == SDL_KEYDOWN && Key::of(symbol) == kGrabKey) {
            if (event.key.repeat == 0) {
                if (input_.isGrabbed()) {
                    input_.release();
                } else {
                    grab();
                }
            }
            return;
        }
        // A modifier waits for its key, so that the debugger's own keys send the guest nothing.
        if (event.type == SDL_KEYDOWN && !input_.isGrabbed()) {
            if (symbol.scancode >= SDL_SCANCODE_LCTRL) {
                return;
            }
            input_.pressModifiers(symbol.mod);
        }
        if (input_.isGrabbed() || event.type == SDL_KEYDOWN || event.type == SDL_KEYUP) {
            input_.take(event);
        }
    }

private:
    void grab() {
        if (bench_.status().isRunning) {
            input_.grab();
        }
    }

    bool fetch() {
        const std::optional<emu::Frame> frame = feed_.poll();
        if (!frame) {
            return false;
        }
        bench_.noteNewTexture();
        glBindTexture(GL_TEXTURE_2D, texture_);
        for (const GLenum filter : {GL_TEXTURE_MIN_FILTER, GL_TEXTURE_MAG_FILTER}) {
            glTexParameteri(GL_TEXTURE_2D, filter, GL_LINEAR);
        }
        for (const GLenum wrap : {GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T}) {
            glTexParameteri(GL_TEXTURE_2D, wrap, GL_CLAMP_TO_EDGE);
        }
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGB8, frame->width, frame->height, 0, GL_BGRA,
                     GL_UNSIGNED_INT_8_8_8_8_REV, frame->pixels.data());
        size_ = ImVec2(frame->width, frame->height);
        return true;
    }

    Workbench& bench_;
    ScreenFeed feed_;
    GuestInput input_;
    GLuint texture_ = 0;
    ImVec2 size_{1, 1};
    bool wasFocusedAtPress_ = false;
};

}  // namespace

std::unique_ptr<Pane> makeScreenPane(Workbench& bench) {
    const emu::Display* display = nullptr;
    bench.look([&](emu::Debugger& debugger) { display = debugger.machine().display(); });
    emu::Mailbox* mailbox = bench.setup().mailbox;
    return display != nullptr && mailbox != nullptr ? std::make_unique<ScreenPane>(bench, *display, *mailbox)
                                                    : nullptr;
}

}  // namespace glassbox::gui
