#include "frontend/gui/shell/screen_window.h"

#include <future>

#include "frontend/gui/guest/guest_input.h"
#include "frontend/gui/guest/screen_feed.h"
#include "frontend/gui/shell/desktop.h"
#include "frontend/gui/shell/key.h"

namespace glassbox::gui {

namespace {

constexpr Key kFullScreenKey{SDLK_f, Key::kCtrl | Key::kAlt};
constexpr int kTextWidth = 720, kTextHeight = 400;

// The guest's screen, and nothing else.
class ScreenWindow {
public:
    ScreenWindow(std::string title, const emu::Display& display, emu::Mailbox& mailbox)
        : title_(std::move(title)), mailbox_(mailbox), feed_(display, mailbox), input_(mailbox) {
        if (!renderer_) {
            Desktop::fail();
        }
    }

    void serve() {
        SDL_Event event;
        for (int has = SDL_WaitEventTimeout(&event, ScreenFeed::kPeriodMilliseconds); has != 0;
             has = SDL_PollEvent(&event)) {
            handle(event);
        }
        if (const std::optional<emu::Frame> frame = feed_.poll()) {
            show(*frame);
        }
    }

private:
    void handle(const SDL_Event& event) {
        const Key key = event.type == SDL_KEYDOWN ? Key::of(event.key.keysym) : Key{};
        if ((key == kGrabKey || key == kFullScreenKey) && event.key.repeat != 0) {
            return;  // Holding it down would switch to and fro.
        }
        if (event.type == SDL_QUIT) {
            mailbox_.close();
        } else if (event.type == SDL_WINDOWEVENT && event.window.event == SDL_WINDOWEVENT_FOCUS_LOST) {
            setGrab(false);
        } else if (event.type == SDL_WINDOWEVENT) {
            present();
        } else if (key == kGrabKey ||
                   (event.type == SDL_MOUSEBUTTONDOWN && !input_.isGrabbed() && !input_.hasTablet())) {
            setGrab(!input_.isGrabbed());
        } else if (key == kFullScreenKey) {
            const Uint32 flags = SDL_GetWindowFlags(desktop_.window());
            SDL_SetWindowFullscreen(desktop_.window(), ~flags & SDL_WINDOW_FULLSCREEN_DESKTOP);
        } else if (event.type == SDL_MOUSEMOTION && input_.hasTablet() && size_.x != 0) {
            input_.pointAt(static_cast<float>(event.motion.x) / size_.x,
                           static_cast<float>(event.motion.y) / size_.y);
        } else {
            input_.take(event);
        }
    }

    void setGrab(bool grabs) {
        if (grabs) {
            input_.grab();
        } else {
            input_.release();
        }
        desktop_.setTitle(grabs ? title_ + " - " + kGrabKey.name() + " frees the mouse" : title_);
    }

    void show(const emu::Frame& frame) {
        const int width = frame.width, height = frame.height;
        if (width != size_.x || height != size_.y) {
            size_ = {width, height};
            texture_.reset(SDL_CreateTexture(renderer_.get(), SDL_PIXELFORMAT_RGB888,
                                             SDL_TEXTUREACCESS_STREAMING, width, height));
            SDL_SetTextureScaleMode(texture_.get(), SDL_ScaleModeLinear);
            SDL_RenderSetLogicalSize(renderer_.get(), width, height);
            // Smaller frames are those of a card that is between two modes.
            if (const int zoom = width < 640 ? 2 : 1; width >= 320 && height >= 200) {
                desktop_.resize(width * zoom, height * zoom);
            }
        }
        SDL_UpdateTexture(texture_.get(), nullptr, frame.pixels.data(), width * sizeof(u32));
        present();
    }

    void present() {
        SDL_RenderClear(renderer_.get());
        SDL_RenderCopy(renderer_.get(), texture_.get(), nullptr, nullptr);
        SDL_RenderPresent(renderer_.get());
    }

    const std::string title_;
    emu::Mailbox& mailbox_;
    Desktop desktop_{title_, kTextWidth, kTextHeight, 0};
    std::unique_ptr<SDL_Renderer, decltype(&SDL_DestroyRenderer)> renderer_{
        SDL_CreateRenderer(desktop_.window(), -1, 0), SDL_DestroyRenderer};
    std::unique_ptr<SDL_Texture, decltype(&SDL_DestroyTexture)> texture_{nullptr, SDL_DestroyTexture};
    SDL_Point size_{};
    ScreenFeed feed_;
    GuestInput input_;
};

}  // namespace

void runScreenWindow(const std::string& title, const emu::Display& display, emu::Mailbox& mailbox,
                     const std::function<void()>& run) {
    ScreenWindow window(title, display, mailbox);
    SDL_StopTextInput();  // An input method would keep keys from the guest.
    std::future<void> machine = std::async(std::launch::async, run);
    try {
        while (machine.wait_for(std::chrono::seconds{0}) != std::future_status::ready) {
            window.serve();
        }
    } catch (...) {
        mailbox.close();
        throw;
    }
    machine.get();
}

}  // namespace glassbox::gui
