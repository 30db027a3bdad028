#pragma once

#include "frontend/gui/shell/key.h"
#include "frontend/gui/shell/line.h"

namespace glassbox::gui {

// Lines that can be scrolled and selected, which is what most panes are.
class Listing {
public:
    struct Style {
        bool hasGutter = false;  // For breakpoints, and the arrow of the current line.
        // It shows a part of an address space. Its owner gives it the rows() that fit, and moves through it.
        bool isEndless = false;
    };
    struct Event {
        enum class Kind : u8 { None, Select, Activate, Gutter, Menu, Move, Scroll, Resize };
        Kind kind = Kind::None;
        int distance = 0;                // In lines, for Move and Scroll.
        std::optional<unsigned> column;  // Of a click.

        bool isAboutSelection() const { return kind >= Kind::Select && kind <= Kind::Menu; }
    };

    explicit Listing(Style style) : style_(style) {}

    // Fills the rest of the window. `key` is one that was pressed for it.
    Event draw(Key key, bool isFocused);
    void setLines(Lines lines);
    const Line* selection() const {
        return selected_ && *selected_ < lines_.size() ? &lines_[*selected_] : nullptr;
    }
    void select(std::optional<std::size_t> index) { selected_ = index; }
    void scrollTo(std::size_t index) { wanted_ = index; }
    unsigned rows() const { return rows_; }
    unsigned columns() const { return columns_; }
    std::string text() const;

private:
    float margin() const { return cell().x * (style_.hasGutter ? 3 : 1); }
    Event followKey(Key key);
    Event followMouse(ImVec2 origin);
    void scrollIntoView(std::size_t index, bool isNear);
    void paint(std::size_t index, ImVec2 at, bool isFocused) const;

    Style style_;
    Lines lines_;
    unsigned widest_ = 0;
    std::optional<std::size_t> selected_, wanted_;
    unsigned rows_ = 24, columns_ = 48;
};

}  // namespace glassbox::gui
