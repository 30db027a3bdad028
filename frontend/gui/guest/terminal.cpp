#include "frontend/gui/guest/terminal.h"

#include <fmt/core.h>
#include <imgui_internal.h>

#include <algorithm>
#include <array>

#include "frontend/gui/shell/key.h"

namespace glassbox::gui {

namespace {

constexpr std::size_t kHistoryLines = 10'000;
constexpr u32 kInk = 0xd5d9e0;
constexpr std::array<u32, 16> kPalette{0x000000, 0xe0605a, 0x6cc070, 0xd8b050, 0x4c8ce0, 0xc078d8,
                                       0x48b8c0, 0xc0c4cc, 0x687080, 0xff8f78, 0x92d67c, 0xffd454,
                                       0x6cb6ff, 0xdca0f8, 0x6fe0d8, 0xffffff};

constexpr auto kKeys = std::to_array<std::pair<SDL_Keycode, VTermKey>>({
    {SDLK_RETURN, VTERM_KEY_ENTER},
    {SDLK_TAB, VTERM_KEY_TAB},
    {SDLK_BACKSPACE, VTERM_KEY_BACKSPACE},
    {SDLK_ESCAPE, VTERM_KEY_ESCAPE},
    {SDLK_UP, VTERM_KEY_UP},
    {SDLK_DOWN, VTERM_KEY_DOWN},
    {SDLK_LEFT, VTERM_KEY_LEFT},
    {SDLK_RIGHT, VTERM_KEY_RIGHT},
    {SDLK_INSERT, VTERM_KEY_INS},
    {SDLK_DELETE, VTERM_KEY_DEL},
    {SDLK_HOME, VTERM_KEY_HOME},
    {SDLK_END, VTERM_KEY_END},
    {SDLK_PAGEUP, VTERM_KEY_PAGEUP},
    {SDLK_PAGEDOWN, VTERM_KEY_PAGEDOWN},
});

VTermColor colourOf(u32 rgb) {
    VTermColor colour;
    vterm_color_rgb(&colour, rgb >> 16 & 0xff, rgb >> 8 & 0xff, rgb & 0xff);
    return colour;
}

Terminal& terminalOf(void* user) { return *static_cast<Terminal*>(user); }

}  // namespace

Terminal::Terminal(std::function<void(std::string_view)> send) : send_(std::move(send)) {
    callbacks_.settermprop = [](VTermProp property, VTermValue* value, void* user) {
        if (property == VTERM_PROP_CURSORVISIBLE) {
            terminalOf(user).isCursorVisible_ = value->boolean != 0;
        }
        return 1;
    };
    callbacks_.sb_pushline = [](int columns, const VTermScreenCell* cells, void* user) {
        Terminal& terminal = terminalOf(user);
        terminal.history_.push_back(terminal.rowOf({cells, cells + columns}));
        ++terminal.scrolled_;
        if (terminal.history_.size() > kHistoryLines) {
            terminal.history_.pop_front();
        }
        return 1;
    };
    vterm_set_utf8(vterm_.get(), 1);
    vterm_output_set_callback(
        vterm_.get(),
        [](const char* bytes, size_t count, void* user) {
            terminalOf(user).send_({bytes, count});
        },
        this);
    VTermState* state = vterm_obtain_state(vterm_.get());
    for (unsigned index = 0; index < kPalette.size(); ++index) {
        const VTermColor colour = colourOf(kPalette[index]);
        vterm_state_set_palette_color(state, index, &colour);
    }
    const VTermColor ink = colourOf(kInk), paper = colourOf(kPaper);
    vterm_state_set_default_colors(state, &ink, &paper);
    vterm_state_set_bold_highbright(state, 1);
    vterm_screen_set_callbacks(screen_, &callbacks_, this);
    vterm_screen_enable_altscreen(screen_, 1);
    vterm_screen_reset(screen_, 1);
}

void Terminal::write(std::span<const u8> bytes) {
    for (const std::string& piece : filter_.pass(bytes)) {
        feed(piece);
        confineCursor();
    }
}

// Clears the margins, and puts the cursor as near to the place as it can be.
void Terminal::restartAt(int row, int column) {
    feed(
        fmt::format("\x1b[r\x1b[{};{}H", std::clamp(row + 1, 1, rows_), std::clamp(column + 1, 1, columns_)));
}

// libvterm can leave the cursor outside the screen, and would then erase cells that do not exist.
void Terminal::confineCursor() {
    const int row = cursor().line - topLine(), column = cursor().column;
    if (row < 0 || row >= rows_ || column < 0 || column >= columns_) {
        restartAt(row, column);
    }
}

void Terminal::resize(int rows, int columns) {
    rows = std::max(rows, kLeastRows);
    columns = std::max(columns, kLeastColumns);
    if (rows == rows_ && columns == columns_) {
        return;
    }
    restartAt(cursor().line - topLine(), cursor().column);  // The margins may not fit the new size.
    vterm_set_size(vterm_.get(), rows_ = rows, columns_ = columns);
    confineCursor();
}

bool Terminal::type(const SDL_Event& event) {
    if (event.type == SDL_TEXTINPUT) {
        send_(event.text.text);
        return true;
    }
    if (event.type != SDL_KEYDOWN) {
        return false;
    }
    const Key key = Key::of(event.key.keysym);
    const auto* named = std::ranges::find(kKeys, key.code, [](const auto& entry) { return entry.first; });
    if (named != kKeys.end() || key.isFunction()) {
        // Shift or Ctrl with the first few would make a sequence that few programs know.
        const bool takesModifiers =
            named == kKeys.end() || named->second > VTERM_KEY_ESCAPE || key.code == SDLK_TAB;
        const int modifiers =
            (key.has(Key::kShift) ? VTERM_MOD_SHIFT : 0) | (key.has(Key::kCtrl) ? VTERM_MOD_CTRL : 0);
        vterm_keyboard_key(vterm_.get(),
                           named != kKeys.end()
                               ? named->second
                               : static_cast<VTermKey>(VTERM_KEY_FUNCTION(key.code - SDLK_F1 + 1)),
                           static_cast<VTermModifier>((takesModifiers ? modifiers : 0) |
                                                      (key.has(Key::kAlt) ? VTERM_MOD_ALT : 0)));
        return true;
    }
    const bool isLetter = key.code >= ' ' && key.code <= '~';
    if (isLetter && key.has(Key::kAlt)) {
        send_("\x1b");  // The letter follows as text.
    }
    if (isLetter && key.has(Key::kCtrl) && (key.code == ' ' || key.code >= '@')) {
        send_(std::string(1, key.code & 0x1f));
    }
    return isLetter;
}

void Terminal::paste(std::string_view text) {
    std::string typed;
    for (const char letter : text) {
        if (letter != '\r' && letter != '\x1b') {
            typed += letter == '\n' ? '\r' : letter;
        }
    }
    vterm_keyboard_start_paste(vterm_.get());
    send_(typed);
    vterm_keyboard_end_paste(vterm_.get());
}

Terminal::Row Terminal::rowOf(std::span<const VTermScreenCell> cells) const {
    const auto rgbOf = [this](VTermColor colour) -> u32 {
        vterm_screen_convert_color_to_rgb(screen_, &colour);
        return colour.rgb.red << 16 | colour.rgb.green << 8 | colour.rgb.blue;
    };
    Row row;
    for (const VTermScreenCell& cell : cells) {
        const bool isReversed = cell.attrs.reverse != 0;
        const bool isBlank = cell.chars[0] == 0 || cell.chars[0] == ~u32{0};  // Or the rest of a wide letter.
        row.push_back({isBlank ? ' ' : cell.chars[0], rgbOf(isReversed ? cell.bg : cell.fg),
                       rgbOf(isReversed ? cell.fg : cell.bg), cell.attrs.underline != 0});
    }
    while (!row.empty() && row.back().letter == ' ' && row.back().paper == kPaper) {
        row.pop_back();
    }
    return row;
}

Terminal::Row Terminal::row(i64 line) const {
    if (line < firstLine() || line >= endLine()) {
        return {};
    }
    if (line < topLine()) {
        return history_[line - firstLine()];
    }
    std::vector<VTermScreenCell> cells(columns_);
    for (int column = 0; column < columns_; ++column) {
        vterm_screen_get_cell(screen_, {static_cast<int>(line - topLine()), column}, &cells[column]);
    }
    return rowOf(cells);
}

Terminal::Place Terminal::cursor() const {
    VTermPos position{};
    vterm_state_get_cursorpos(vterm_obtain_state(vterm_.get()), &position);
    return {topLine() + position.row, position.col};
}

std::string Terminal::text(Place from, Place to) const {
    std::string all;
    for (i64 line = std::max(from.line, firstLine()); line <= to.line; ++line) {
        const Row cells = row(line);
        for (int column = 0; column < std::ssize(cells); ++column) {
            if (const Place place{line, column}; place >= from && place < to) {
                std::array<char, 5> encoded{};
                all += ImTextCharToUtf8(encoded.data(), cells[column].letter);
            }
        }
        all += line < to.line ? "\n" : "";
    }
    return all;
}

}  // namespace glassbox::gui
