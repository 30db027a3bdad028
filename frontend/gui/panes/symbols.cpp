#include <fmt/core.h>

#include "frontend/gui/panes/list_pane.h"
#include "frontend/gui/shell/text.h"

namespace glassbox::gui {

namespace {

// Typing narrows the list.
class SymbolsPane final : public ListPane {
public:
    using ListPane::ListPane;

private:
    static constexpr std::size_t kMostShown = 500;
    static constexpr unsigned kNameColumns = 20;

    void drawControls(Key key) override {
        if (!filter_.empty() && (key == Key{SDLK_BACKSPACE} || key == Key{SDLK_ESCAPE})) {
            filter_.resize(key.code == SDLK_ESCAPE ? 0 : filter_.size() - 1);
            restart();
        }
        beginControls();
        label(filter_.empty() ? ink::kDim : ink::kNumber, filter_.empty() ? "Type to filter" : filter_ + "_");
    }

    void enterText(char letter) override {
        filter_ += letter;
        restart();
    }

    void restart() {
        listing_.select(0);
        listing_.scrollTo(0);
        isStale = true;
    }

    Lines list(emu::Debugger& debugger) override {
        if (debugger.symbols().all().empty()) {
            return notice(
                "There are none. Give an ELF file or a System.map to --symbols, or load one with Ctrl+O.");
        }
        Lines lines;
        std::size_t matches = 0;
        for (const emu::Symbols::Symbol& symbol : debugger.symbols().all()) {
            if (symbol.name.find(filter_) != std::string::npos && ++matches <= kMostShown) {
                Line& line = lines.emplace_back(ink::kName, symbol.name).padTo(kNameColumns);
                line.add(ink::kDim, addressText(symbol.address)).address = symbol.address;
            }
        }
        if (matches > kMostShown) {
            lines.emplace_back(ink::kDim, fmt::format("and {} more", countText(matches - kMostShown)));
        }
        return lines;
    }

    std::string filter_;
};

}  // namespace

std::unique_ptr<Pane> makeSymbolsPane(Workbench& bench) { return std::make_unique<SymbolsPane>(bench); }

}  // namespace glassbox::gui
