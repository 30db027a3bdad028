#include <algorithm>
#include <cmath>

#include "frontend/gui/guest/terminal.h"
#include "frontend/gui/shell/workbench.h"

namespace glassbox::gui {

namespace {

using Place = Terminal::Place;

// The serial line's terminal.
class ConsolePane final : public Pane {
public:
    explicit ConsolePane(emu::Mailbox& mailbox) : mailbox_(mailbox) {}

    // However much the guest prints, the window gets its turn.
    bool poll(bool isVisible) override {
        constexpr std::size_t kChunkBytes = 2048;
        constexpr u64 kMostMilliseconds = 15;
        const bool hasOutput = mailbox_.unreadOutput() != 0;
        for (const u64 end = SDL_GetTicks64() + kMostMilliseconds;
             mailbox_.unreadOutput() != 0 && SDL_GetTicks64() < end;) {
            read(mailbox_.takeOutput(kChunkBytes));
        }
        return hasOutput && isVisible;
    }

    std::string text() const override {
        i64 end = terminal_->endLine();
        while (end > terminal_->firstLine() && terminal_->row(end - 1).empty()) {
            --end;
        }
        return anchor_ != reach_ ? terminal_->text(std::min(anchor_, reach_), std::max(anchor_, reach_))
                                 : terminal_->text({terminal_->firstLine(), 0}, {end, 0});
    }

    bool isGuestInput() const override { return true; }

    void type(const SDL_Event& event) override {
        const Key key = event.type == SDL_KEYDOWN ? Key::of(event.key.keysym) : Key{};
        if (key == ctrlShift('v')) {
            const std::unique_ptr<char, decltype(&SDL_free)> text(SDL_GetClipboardText(), SDL_free);
            terminal_->paste(text.get());
        } else if (key.modifiers == Key::kShift && (key.code == SDLK_PAGEUP || key.code == SDLK_PAGEDOWN)) {
            scroll(key.code == SDLK_PAGEUP ? -rows_ : rows_);
        } else if (terminal_->type(event)) {
            heldTop_.reset();
            anchor_ = reach_;
        }
    }

    void draw(Key /*key*/, bool isFocused) override {
        const ImVec2 size = cell(), corner = ImGui::GetCursorScreenPos(),
                     room = ImGui::GetContentRegionAvail();
        if (room.x < 1 || room.y < 1) {
            return;
        }
        const ImVec2 origin{corner.x + std::round(size.x / 2), corner.y + std::round(size.x / 4)};
        rows_ = std::max(1.0F, (room.y - size.x / 4) / size.y);
        columns_ = room.x / size.x - 1;
        terminal_->resize(rows_, columns_);
        ImGui::InvisibleButton("terminal", room);
        followMouse(origin);

        ImDrawList& list = *ImGui::GetWindowDrawList();
        list.AddRectFilled(corner, {corner.x + room.x, corner.y + room.y}, rgb(Terminal::kPaper));
        for (int row = 0; row < rows_; ++row) {
            paintRow(top() + row, {origin.x, origin.y + row * size.y});
        }
        if (const Place cursor = terminal_->cursor(); terminal_->isCursorVisible() && cursor.line >= top()) {
            const ImVec2 at{origin.x + cursor.column * size.x, origin.y + (cursor.line - top()) * size.y};
            list.AddRect(at, {at.x + size.x, at.y + size.y}, ink::kDim);
            list.AddRectFilled(at, {at.x + size.x, at.y + size.y}, isFocused ? rgb(0xffffff, 0x90) : 0);
        }
    }

private:
    std::unique_ptr<Terminal> makeTerminal() {
        return std::make_unique<Terminal>([this](std::string_view bytes) {
            if (!isMuted_) {
                mailbox_.post(emu::channel::kSerial[0], {bytes.begin(), bytes.end()});
            }
        });
    }

    void read(const emu::Mailbox::Output& output) {
        if (output.restarts) {
            terminal_ = makeTerminal();
            terminal_->resize(rows_, columns_);
            heldTop_.reset();
            anchor_ = reach_ = {};
        }
        isMuted_ = output.isOld;
        terminal_->write(output.bytes);
        isMuted_ = false;
    }

    // A pane that is lower than the terminal shows the part with the cursor.
    i64 liveTop() const { return std::max(terminal_->topLine(), terminal_->cursor().line + 1 - rows_); }
    i64 top() const { return heldTop_ ? std::max(*heldTop_, terminal_->firstLine()) : liveTop(); }

    void scroll(int lines) {
        const i64 wanted = std::clamp(top() + lines, terminal_->firstLine(), terminal_->endLine() - rows_);
        const bool reachesCursor = lines > 0 && top() < liveTop() && wanted >= liveTop();
        heldTop_ = reachesCursor || wanted == liveTop() ? std::nullopt : std::optional(wanted);
    }

    void followMouse(ImVec2 origin) {
        const ImGuiIO& io = ImGui::GetIO();
        if (ImGui::IsItemHovered() && io.MouseWheel != 0) {
            scroll(-3 * io.MouseWheel);
        }
        if (ImGui::IsItemActive()) {
            reach_ = {top() + static_cast<i64>(std::floor((io.MousePos.y - origin.y) / cell().y)),
                      static_cast<int>(std::round((io.MousePos.x - origin.x) / cell().x))};
        }
        if (ImGui::IsItemActivated()) {
            anchor_ = reach_;
        }
    }

    void paintRow(i64 line, ImVec2 at) const {
        ImDrawList& list = *ImGui::GetWindowDrawList();
        const ImVec2 size = cell();
        Place place{line, 0};
        for (const Terminal::Cell& letter : terminal_->row(line)) {
            const ImVec2 end{at.x + size.x, at.y + size.y};
            if (place >= std::min(anchor_, reach_) && place < std::max(anchor_, reach_)) {
                list.AddRectFilled(at, end, paper::kSelected);
            } else if (letter.paper != Terminal::kPaper) {
                list.AddRectFilled(at, end, rgb(letter.paper));
            }
            ImGui::GetFont()->RenderChar(
                &list, ImGui::GetFontSize(), at, rgb(letter.ink),
                letter.letter <= IM_UNICODE_CODEPOINT_MAX ? letter.letter : IM_UNICODE_CODEPOINT_INVALID);
            if (letter.isUnderlined) {
                list.AddRectFilled({at.x, end.y - 1}, end, rgb(letter.ink));
            }
            at.x = end.x;
            ++place.column;
        }
    }

    emu::Mailbox& mailbox_;
    bool isMuted_ = false;
    std::unique_ptr<Terminal> terminal_ = makeTerminal();
    int rows_ = Terminal::kLeastRows, columns_ = Terminal::kLeastColumns;
    std::optional<i64> heldTop_;  // While the user looks at the history.
    Place anchor_{}, reach_{};    // The ends of the selection.
};

}  // namespace

std::unique_ptr<Pane> makeConsolePane(Workbench& bench) {
    emu::Mailbox* mailbox = bench.setup().mailbox;
    return mailbox != nullptr && mailbox->hasTerminal() ? std::make_unique<ConsolePane>(*mailbox) : nullptr;
}

}  // namespace glassbox::gui
