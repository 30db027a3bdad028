#pragma once

#include <optional>
#include <string>
#include <vector>

#include "emu/base/table.h"
#include "frontend/gui/shell/theme.h"
#include "ir/integers.h"

namespace glassbox::gui {

// A line of coloured text in a Listing.
struct Line {
    struct Span {
        std::string text;
        ImU32 ink;
        ImU32 paper;
        unsigned column, width;
    };
    enum class Dot : u8 { None, Disabled, Enabled };

    std::vector<Span> spans;
    std::optional<u64> address;
    unsigned op = 0;               // Of the optimised region.
    std::optional<unsigned> item;  // Its meaning is the pane's.
    ImU32 paper = 0;
    bool isCurrent = false;  // The machine is here.
    Dot dot = Dot::None;     // Of a breakpoint.

    Line() = default;
    Line(ImU32 ink, std::string_view text) { add(ink, text); }

    Line& add(ImU32 ink, std::string_view text, ImU32 behind = 0);
    // Colours assembly or IR by the look of its words.
    Line& addCode(std::string_view text);
    // Adds at least `gap` spaces.
    Line& padTo(unsigned column, unsigned gap = 1);
    unsigned width() const { return spans.empty() ? 0 : spans.back().column + spans.back().width; }
    std::string text() const;
};

using Lines = std::vector<Line>;

// Goes on in further lines, from a span that does not fit.
void addFolded(Lines& lines, const Line& line, unsigned columns);
// Prose, wrapped.
void addParagraph(Lines& lines, ImU32 ink, std::string_view text, unsigned columns);
// Each row's line has the row's index as its item. What is too long is folded.
void addTable(Lines& lines, const emu::Table& table, unsigned columns);

}  // namespace glassbox::gui
