#pragma once

#include "emu/debug/debugger.h"

namespace glassbox::gui {

// A bar over the steps that history holds, with the exceptions, breakpoints and bookmarks among them.
class Timeline {
public:
    // Copies what it shows.
    void refresh(const emu::Debugger& debugger);
    bool exists() const { return landmarks_.has_value(); }
    // Fills the rest of the line. Returns the step that the user has dragged it to, if any.
    std::optional<u64> draw(bool isRunning);

private:
    struct Place {
        u64 step;
        std::string name;
    };

    float offsetOf(u64 step) const;
    Place placeAt(float offset) const;
    void paintExceptions(float left, float top, float height) const;

    std::optional<emu::Landmarks> landmarks_;
    u64 first_ = 0, now_ = 0, last_ = 0;
    float width_ = 1;
    std::optional<u64> wanted_;  // While it is being dragged.
    bool isWantSent_ = false;
};

}  // namespace glassbox::gui
