#pragma once

#include <SDL_events.h>
#include <vterm.h>

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "frontend/gui/guest/escape_filter.h"

namespace glassbox::gui {

// A terminal with a history. Its lines are numbered from the first that there ever was.
class Terminal {
public:
    struct Cell {
        char32_t letter;
        u32 ink, paper;  // 0xRRGGBB
        bool isUnderlined;
    };
    using Row = std::vector<Cell>;
    struct Place {
        i64 line;
        int column;

        std::strong_ordering operator<=>(const Place& other) const {
            return std::pair(line, column) <=> std::pair(other.line, other.column);
        }
        bool operator==(const Place&) const = default;
    };

    static constexpr int kLeastRows = 24, kLeastColumns = 80;  // A guest assumes these, unless it is told.
    static constexpr u32 kPaper = 0x000000;

    // `send` gets what is typed, and the terminal's own replies.
    explicit Terminal(std::function<void(std::string_view)> send);
    Terminal(const Terminal&) = delete;
    Terminal& operator=(const Terminal&) = delete;

    void write(std::span<const u8> bytes);
    void resize(int rows, int columns);
    // Takes presses of keys, and text. Returns whether that sent anything.
    bool type(const SDL_Event& event);
    void paste(std::string_view text);

    i64 firstLine() const { return scrolled_ - history_.size(); }
    i64 topLine() const { return scrolled_; }
    i64 endLine() const { return scrolled_ + rows_; }
    Row row(i64 line) const;
    Place cursor() const;
    bool isCursorVisible() const { return isCursorVisible_; }
    // In UTF-8, up to but without `to`.
    std::string text(Place from, Place to) const;

private:
    Row rowOf(std::span<const VTermScreenCell> cells) const;
    void restartAt(int row, int column);
    void confineCursor();
    void feed(std::string_view text) { vterm_input_write(vterm_.get(), text.data(), text.size()); }

    std::function<void(std::string_view)> send_;
    int rows_ = kLeastRows, columns_ = kLeastColumns;
    std::unique_ptr<VTerm, decltype(&vterm_free)> vterm_{vterm_new(rows_, columns_), vterm_free};
    VTermScreen* screen_ = vterm_obtain_screen(vterm_.get());
    VTermScreenCallbacks callbacks_{};
    EscapeFilter filter_;
    std::deque<Row> history_;
    i64 scrolled_ = 0;
    bool isCursorVisible_ = true;
};

}  // namespace glassbox::gui
