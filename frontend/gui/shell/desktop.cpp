#include "frontend/gui/shell/desktop.h"

#include <X11/Xlib.h>

#include <algorithm>
#include <cstdlib>

#include "frontend/gui/gui.h"

namespace glassbox::gui {

namespace {

// An X11 desktop gives its scale as the resource Xft.dpi, which SDL does not read. Wayland scales a window
// itself.
float measureDensity() {
    if (std::string_view(SDL_GetCurrentVideoDriver()) != "x11") {
        return 1;
    }
    const std::unique_ptr<Display, decltype(&XCloseDisplay)> display(XOpenDisplay(nullptr), XCloseDisplay);
    const char* setting = display ? XGetDefault(display.get(), "Xft", "dpi") : nullptr;
    return setting != nullptr ? std::clamp(std::atoi(setting) / 96.0F, 1.0F, 4.0F) : 1;
}

}  // namespace

Desktop::Video::Video() {
    // SDL wakes itself through a second connection, so the server may see such a message after the window has
    // gone. Xlib would end the process for that error, before anything has been saved. SDL passes errors on
    // to the handler that it finds.
    XSetErrorHandler([](Display*, XErrorEvent*) { return 0; });
    SDL_SetHint(SDL_HINT_VIDEODRIVER, "x11,wayland");  // The others would succeed with nobody to see them.
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    SDL_SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
    SDL_SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
    if (SDL_Init(SDL_INIT_VIDEO) != 0) {
        throw NoWindow(std::string("no display: ") + SDL_GetError());
    }
    // These carry a string that must be freed, so a window that takes them has to ask.
    SDL_EventState(SDL_DROPFILE, SDL_DISABLE);
    SDL_EventState(SDL_DROPTEXT, SDL_DISABLE);
}

Desktop::Video::~Video() {
    if (SDL_WasInit(SDL_INIT_AUDIO) != 0) {  // The last of the sound is still to be played.
        SDL_QuitSubSystem(SDL_INIT_VIDEO);
    } else {
        SDL_Quit();
    }
}

Desktop::Desktop(const std::string& title, int width, int height, Uint32 flags) : density_(measureDensity()) {
    const SDL_Point size = fitted(width, height);
    window_.reset(SDL_CreateWindow(title.c_str(), SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, size.x,
                                   size.y, flags | SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI));
    if (!window_) {
        fail();
    }
}

SDL_Point Desktop::fitted(int width, int height) const {
    SDL_Rect screen{0, 0, INT16_MAX, INT16_MAX};
    SDL_GetDisplayUsableBounds(window_ ? SDL_GetWindowDisplayIndex(window()) : 0, &screen);
    return {std::min<int>(width * density_, screen.w), std::min<int>(height * density_, screen.h)};
}

void Desktop::resize(int width, int height) {
    const SDL_Point size = fitted(width, height);
    SDL_SetWindowSize(window(), size.x, size.y);
}

void Desktop::setTitle(const std::string& title) { SDL_SetWindowTitle(window(), title.c_str()); }

void Desktop::fail() { throw NoWindow(std::string("cannot open a window: ") + SDL_GetError()); }

void Desktop::wake() {
    SDL_Event event{.type = SDL_USEREVENT};
    SDL_PushEvent(&event);
}

}  // namespace glassbox::gui
