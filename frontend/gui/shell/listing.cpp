#include "frontend/gui/shell/listing.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace glassbox::gui {

namespace {

using Kind = Listing::Event::Kind;

constexpr int kLinesPerNotch = 3;

void paintGutter(const Line& line, ImVec2 at) {
    ImDrawList& list = *ImGui::GetWindowDrawList();
    const ImVec2 size = cell();
    const float middle = at.y + size.y / 2, radius = size.x * 0.6F;
    if (line.dot == Line::Dot::Enabled) {
        list.AddCircleFilled({at.x + size.x, middle}, radius, ink::kError);
    } else if (line.dot == Line::Dot::Disabled) {
        list.AddCircle({at.x + size.x, middle}, radius, ink::kDim);
    }
    if (const float left = at.x + size.x * 1.8F; line.isCurrent) {
        list.AddTriangleFilled({left, middle - radius}, {left + size.x * 0.9F, middle},
                               {left, middle + radius}, ink::kCurrent);
    }
}

}  // namespace

void Listing::setLines(Lines lines) {
    lines_ = std::move(lines);
    widest_ = 0;
    for (const Line& line : lines_) {
        widest_ = std::max(widest_, line.width());
    }
}

std::string Listing::text() const {
    std::string all;
    for (const Line& line : lines_) {
        all += (line.isCurrent ? "> " : style_.hasGutter ? "  " : "") + line.text() + '\n';
    }
    return all;
}

Listing::Event Listing::draw(Key key, bool isFocused) {
    const ImVec2 size = cell(), room = ImGui::GetContentRegionAvail();
    const float bar = ImGui::GetStyle().ScrollbarSize;
    const unsigned rows = std::max(1.0F, (room.y - bar) / size.y);
    const unsigned columns = std::max(1.0F, (room.x - margin() - bar) / size.x);
    const bool isResized = rows != rows_ || columns != columns_;
    rows_ = rows;
    columns_ = columns;

    ImGui::SetNextWindowContentSize(
        {margin() + widest_ * size.x, style_.isEndless ? 1 : lines_.size() * size.y});
    ImGui::BeginChild("lines", {}, false, ImGuiWindowFlags_HorizontalScrollbar | ImGuiWindowFlags_NoNav);
    const ImVec2 origin = ImGui::GetCursorScreenPos();
    if (wanted_ && !isResized) {
        scrollIntoView(*std::exchange(wanted_, std::nullopt), false);
    }
    const Event event = key.code != SDLK_UNKNOWN ? followKey(key) : followMouse(origin);
    const std::size_t first = ImGui::GetScrollY() / size.y;
    for (std::size_t index = first; index < std::min(lines_.size(), first + rows_ + 3); ++index) {
        paint(index, {origin.x, origin.y + index * size.y}, isFocused);
    }
    ImGui::EndChild();
    return isResized && event.kind == Kind::None ? Event{Kind::Resize} : event;
}

void Listing::scrollIntoView(std::size_t index, bool isNear) {
    const float height = cell().y, top = ImGui::GetScrollY() / height, line = index;
    if (line >= top && line + 1 <= top + rows_) {
        return;
    }
    const float above = !isNear ? rows_ / 3 : line < top ? 0 : rows_ - 1;
    ImGui::SetScrollY(std::max(0.0F, line - above) * height);
}

Listing::Event Listing::followKey(Key key) {
    const int page = rows_, all = style_.isEndless ? 0 : lines_.size();
    int distance = 0;
    switch (key.modifiers == 0 ? key.code : SDLK_UNKNOWN) {
        case SDLK_RETURN: return {selection() != nullptr ? Kind::Activate : Kind::None};
        case SDLK_UP: distance = -1; break;
        case SDLK_DOWN: distance = 1; break;
        case SDLK_PAGEUP: distance = -page; break;
        case SDLK_PAGEDOWN: distance = page; break;
        case SDLK_HOME: distance = -all; break;
        case SDLK_END: distance = all; break;
        default: break;
    }
    if (distance == 0 || lines_.empty()) {
        return {};
    }
    if (style_.isEndless) {
        return {Kind::Move, distance};
    }
    const i64 from = selected_ ? static_cast<i64>(*selected_) : -1;
    selected_ = std::clamp<i64>(from + distance, 0, all - 1);
    scrollIntoView(*selected_, true);
    return {Kind::Select};
}

Listing::Event Listing::followMouse(ImVec2 origin) {
    const ImGuiIO& io = ImGui::GetIO();
    const ImVec2 corner = ImGui::GetWindowPos(), room = ImGui::GetWindowSize();
    const float bar = ImGui::GetStyle().ScrollbarSize;
    if (!ImGui::IsWindowHovered() ||
        !ImGui::IsMouseHoveringRect(corner, {corner.x + room.x - bar, corner.y + room.y - bar})) {
        return {};
    }
    if (style_.isEndless && io.MouseWheel != 0 && !io.KeyShift) {
        return {Kind::Scroll, static_cast<int>(-io.MouseWheel * kLinesPerNotch)};
    }
    const std::size_t index = (io.MousePos.y - origin.y) / cell().y;
    const bool wantsMenu = ImGui::IsMouseClicked(ImGuiMouseButton_Right);
    if (index >= lines_.size() || !(wantsMenu || ImGui::IsMouseClicked(ImGuiMouseButton_Left))) {
        return {};
    }
    selected_ = index;
    const float x = io.MousePos.x - origin.x - margin();
    const Kind kind = wantsMenu                                            ? Kind::Menu
                      : x < 0 && style_.hasGutter                          ? Kind::Gutter
                      : ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left) ? Kind::Activate
                                                                           : Kind::Select;
    return {kind, 0, static_cast<unsigned>(std::max(0.0F, x) / cell().x)};
}

void Listing::paint(std::size_t index, ImVec2 at, bool isFocused) const {
    ImDrawList& list = *ImGui::GetWindowDrawList();
    const Line& line = lines_[index];
    const ImVec2 size = cell();
    const ImU32 selection = selected_ != index ? 0 : isFocused ? paper::kSelected : paper::kLinked;
    const ImU32 behind = selection != 0 && isFocused ? selection
                         : line.isCurrent            ? paper::kCurrent
                         : line.paper != 0           ? line.paper
                                                     : selection;
    list.AddRectFilled(at, {list.GetClipRectMax().x, at.y + size.y}, behind);
    paintGutter(line, at);
    const float top = at.y + std::floor((size.y - ImGui::GetFontSize()) / 2);
    for (const Line::Span& span : line.spans) {
        const float left = at.x + margin() + span.column * size.x;
        list.AddRectFilled({left, at.y}, {left + span.width * size.x, at.y + size.y}, span.paper);
        list.AddText({left, top}, span.ink, span.text.c_str());
    }
}

}  // namespace glassbox::gui
