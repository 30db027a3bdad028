#include "frontend/gui/shell/layout.h"

#include <algorithm>
#include <cmath>

#include "frontend/gui/shell/theme.h"

namespace glassbox::gui {

namespace {

// The names here are those of the settings.
constexpr std::array<std::string_view, 7> kSlotNames{"left",        "middle", "right",     "lower-left",
                                                     "lower-right", "side",   "lower-side"};

// A node of the tree is a slot or, after those, a split.
constexpr unsigned leaf(Slot slot) { return static_cast<unsigned>(slot); }
constexpr unsigned inner(unsigned split) { return kSlotNames.size() + split; }

struct Split {
    std::string_view name;
    bool isStacked;
    float share;
    unsigned first, second;
};
constexpr std::array<Split, 6> kSplits{{
    {"side", false, 0.78F, inner(1), inner(5)},
    {"lower", true, 0.48F, inner(2), inner(4)},
    {"middle", false, 0.35F, leaf(Slot::Left), inner(3)},
    {"right", false, 0.58F, leaf(Slot::Middle), leaf(Slot::Right)},
    {"lower-right", false, 0.58F, leaf(Slot::LowerLeft), leaf(Slot::LowerRight)},
    {"lower-side", true, 0.7F, leaf(Slot::Side), leaf(Slot::LowerSide)},
}};

constexpr float kLeastShare = 0.08F, kMostShare = 1 - kLeastShare;
constexpr const char* kTabPayload = "tab";

std::string settingName(std::string_view family, std::string_view name) {
    return std::string(family).append(".").append(name);
}

}  // namespace

Layout::Layout(std::vector<PaneId> panes) : panes_(std::move(panes)) { reset(); }

void Layout::reset() {
    std::ranges::transform(kPaneKinds, slots_.begin(), &PaneKind::home);
    std::ranges::transform(kSplits, shares_.begin(), &Split::share);
    fronts_ = {};
    isMaximised_ = false;
    raise(focus_);
}

void Layout::load(const Settings& settings) {
    for (unsigned index = 0; index < kSplits.size(); ++index) {
        shares_[index] = settings.number(settingName("split", kSplits[index].name), shares_[index],
                                         kLeastShare, kMostShare);
    }
    for (const PaneId pane : panes_) {
        const auto* slot = std::ranges::find(kSlotNames, settings.text(settingName("pane", pane.kind().id)));
        if (slot != kSlotNames.end()) {
            slots_[pane.index] = static_cast<Slot>(slot - kSlotNames.begin());
        }
        if (settings.text(settingName("front", kSlotNames[leaf(slots_[pane.index])])) == pane.kind().id) {
            raise(pane);
        }
    }
    raise(focus_);
}

void Layout::save(Settings& settings) const {
    for (unsigned index = 0; index < kSplits.size(); ++index) {
        settings.set(settingName("split", kSplits[index].name), shares_[index]);
    }
    for (const PaneId pane : panes_) {
        const unsigned slot = leaf(slots_[pane.index]);
        settings.set(settingName("pane", pane.kind().id), std::string(kSlotNames[slot]));
        if (fronts_[slot] == pane) {
            settings.set(settingName("front", kSlotNames[slot]), std::string(pane.kind().id));
        }
    }
}

std::vector<PaneId> Layout::panesIn(Slot slot) const {
    std::vector<PaneId> found = panes_;
    std::erase_if(found, [&](PaneId pane) { return slots_[pane.index] != slot; });
    return found;
}

std::optional<PaneId> Layout::frontOf(Slot slot) const {
    if (const std::optional<PaneId> chosen = fronts_[leaf(slot)]; chosen && slots_[chosen->index] == slot) {
        return chosen;
    }
    const std::vector<PaneId> panes = panesIn(slot);
    return panes.empty() ? std::nullopt : std::optional(panes.front());
}

bool Layout::isVisible(PaneId pane) const {
    return isMaximised_ ? pane == focus_ : frontOf(slots_[pane.index]) == pane;
}

void Layout::raise(PaneId pane) {
    fronts_[leaf(slots_[pane.index])] = pane;
    if (slots_[focus_.index] == slots_[pane.index]) {
        focus_ = pane;
    }
}

void Layout::setFocus(PaneId pane) {
    focus_ = pane;
    raise(pane);
}

bool Layout::isEmpty(unsigned node) const {
    if (node < kSlotCount) {
        return !frontOf(static_cast<Slot>(node));
    }
    return isEmpty(kSplits[node - kSlotCount].first) && isEmpty(kSplits[node - kSlotCount].second);
}

void Layout::draw(ImVec2 size, const std::function<void(PaneId)>& drawPane) {
    const ImVec2 corner = ImGui::GetCursorScreenPos();
    drawNode(isMaximised_ ? leaf(slots_[focus_.index]) : inner(0), {corner, size}, drawPane);
    ImGui::SetCursorScreenPos(corner);
    ImGui::Dummy(size);
}

void Layout::drawNode(unsigned node, const Area& area, const std::function<void(PaneId)>& drawPane) {
    if (node < kSlotCount) {
        return drawSlot(static_cast<Slot>(node), area, drawPane);
    }
    const Split& split = kSplits[node - kSlotCount];
    if (isEmpty(split.first) || isEmpty(split.second)) {
        return drawNode(isEmpty(split.first) ? split.second : split.first, area, drawPane);
    }
    float& share = shares_[node - kSlotCount];
    const auto along = split.isStacked ? &ImVec2::y : &ImVec2::x;
    const float length = area.size.*along, gap = std::round(cell().x * 0.6F);
    Area first = area, bar = area, second = area;
    first.size.*along = std::round(length * share);
    bar.corner.*along += first.size.*along;
    bar.size.*along = gap;
    second.corner.*along += first.size.*along + gap;
    second.size.*along -= first.size.*along + gap;
    if (std::min({first.size.x, first.size.y, second.size.x, second.size.y}) < 1) {
        return;
    }

    ImGui::SetCursorScreenPos(bar.corner);
    ImGui::InvisibleButton(split.name.data(), bar.size);
    if (ImGui::IsItemHovered() || ImGui::IsItemActive()) {
        ImGui::SetMouseCursor(split.isStacked ? ImGuiMouseCursor_ResizeNS : ImGuiMouseCursor_ResizeEW);
        ImGui::GetWindowDrawList()->AddRectFilled(ImGui::GetItemRectMin(), ImGui::GetItemRectMax(),
                                                  paper::kAccent);
    }
    if (ImGui::IsItemActive()) {
        share = std::clamp((ImGui::GetMousePos().*along - area.corner.*along - gap / 2) / length, kLeastShare,
                           kMostShare);
    }
    drawNode(split.first, first, drawPane);
    drawNode(split.second, second, drawPane);
}

void Layout::drawSlot(Slot slot, const Area& area, const std::function<void(PaneId)>& drawPane) {
    const std::optional<PaneId> front = frontOf(slot);
    if (!front) {
        return;  // Its last tab has just been dragged away.
    }
    ImGui::SetCursorScreenPos(area.corner);
    ImGui::PushStyleColor(ImGuiCol_ChildBg, paper::kPane);
    ImGui::BeginChild(kSlotNames[leaf(slot)].data(), area.size, false,
                      ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
    ImGui::PopStyleColor();
    const float strip = std::round(cell().y * 1.6F);
    drawTabs(slot, {area.corner, {area.size.x, strip}});
    ImGui::SetCursorPos({0, strip + std::round(cell().y / 5)});
    ImGui::PushID(front->index);
    drawPane(*front);
    ImGui::PopID();
    if ((ImGui::IsMouseClicked(ImGuiMouseButton_Left) || ImGui::IsMouseClicked(ImGuiMouseButton_Right)) &&
        ImGui::IsWindowHovered(ImGuiHoveredFlags_ChildWindows |
                               ImGuiHoveredFlags_AllowWhenBlockedByActiveItem)) {
        focus_ = frontOf(slot).value_or(focus_);
    }
    ImGui::EndChild();
    if (ImGui::BeginDragDropTarget()) {
        if (ImGui::AcceptDragDropPayload(kTabPayload) != nullptr) {
            slots_[focus_.index] = slot;  // Pressing the tab gave it the focus.
            raise(focus_);
        }
        ImGui::EndDragDropTarget();
    }
}

void Layout::drawTabs(Slot slot, const Area& strip) {
    ImDrawList& list = *ImGui::GetWindowDrawList();
    const float bottom = strip.corner.y + strip.size.y;
    list.AddRectFilled(strip.corner, {strip.corner.x + strip.size.x, bottom}, paper::kTabs);
    const std::vector<PaneId> panes = panesIn(slot);
    constexpr unsigned kPadding = 3;
    float wanted = 0;
    for (const PaneId pane : panes) {
        wanted += (pane.kind().title.size() + kPadding) * cell().x;
    }
    float left = strip.corner.x;
    for (const PaneId pane : panes) {
        const PaneKind& kind = pane.kind();
        const float text = kind.title.size() * cell().x;
        const float width = std::ceil((text + kPadding * cell().x) * std::min(1.0F, strip.size.x / wanted));
        ImGui::SetCursorScreenPos({left, strip.corner.y});
        ImGui::InvisibleButton(kind.id.data(), {width, strip.size.y});
        if (ImGui::IsItemClicked()) {
            setFocus(pane);
            isMaximised_ ^= ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left);
        }
        const bool isFront = frontOf(slot) == pane, isLit = isFront || ImGui::IsItemHovered();
        if (ImGui::BeginDragDropSource()) {
            ImGui::SetDragDropPayload(kTabPayload, nullptr, 0);
            label(ink::kPlain, kind.title);
            ImGui::EndDragDropSource();
        }
        const ImVec4 clip{left, strip.corner.y, left + width - 1, bottom};
        list.AddRectFilled({left, strip.corner.y}, {left + width, bottom}, isFront ? paper::kPane : 0);
        list.AddRectFilled({left, strip.corner.y}, {left + width, strip.corner.y + std::round(cell().y / 8)},
                           pane == focus_ ? paper::kAccent : 0);
        list.AddText(nullptr, 0,
                     {left + std::max(2.0F, (width - text) / 2), bottom - (strip.size.y + cell().y) / 2 + 1},
                     isLit ? ink::kPlain : ink::kDim, kind.title.data(), nullptr, 0, &clip);
        left += width;
    }
}

}  // namespace glassbox::gui
