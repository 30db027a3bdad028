#include "frontend/gui/gui.h"

#include <dlfcn.h>

#include <cstdlib>

#include "emu/host/sound/sound_output.h"

namespace glassbox::gui {

namespace {

bool isSet(const char* variable) {
    const char* value = std::getenv(variable);
    return value != nullptr && *value != '\0';
}

const Windows& load(bool needsDesktop = true) {
#ifdef GLASSBOX_NO_WINDOW
    throw NoWindow("this Glassbox was built without its windows");
#endif
    if (needsDesktop && !hasDesktop()) {
        throw NoWindow("no display: neither DISPLAY nor WAYLAND_DISPLAY is set");
    }
    void* module = dlopen("$ORIGIN/glassbox-window.so", RTLD_NOW);
    const void* windows = module != nullptr ? dlsym(module, "glassboxWindows") : nullptr;
    if (windows == nullptr) {
        throw NoWindow(std::string("cannot load the window: ") + dlerror());
    }
    return *static_cast<const Windows*>(windows);
}

}  // namespace

bool hasDesktop() { return isSet("DISPLAY") || isSet("WAYLAND_DISPLAY"); }

std::unique_ptr<emu::SoundOutput> openSpeakers(unsigned rate) { return load(false).openSpeakers(rate); }

void showDebugger(emu::Debugger& debugger, const DebuggerSetup& setup) {
    load().showDebugger(debugger, setup);
}

void showScreen(const std::string& title, const emu::Display& display, emu::Mailbox& mailbox,
                const std::function<void()>& run) {
    load().showScreen(title, display, mailbox, run);
}

void showIr(const std::string& title, emu::IrDebugger& debugger) { load().showIr(title, debugger); }

}  // namespace glassbox::gui
