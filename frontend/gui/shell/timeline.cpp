#include "frontend/gui/shell/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "frontend/gui/shell/text.h"
#include "frontend/gui/shell/theme.h"

namespace glassbox::gui {

namespace {
// By emu::ExceptionRecord::Kind. Each has a lane of its own.
constexpr std::array kExceptionInks{ink::kChanged, ink::kKeyword, ink::kType};
}  // namespace

void Timeline::refresh(const emu::Debugger& debugger) {
    if (emu::History* history = debugger.history()) {
        landmarks_ = history->landmarks();
        first_ = history->firstStep();
        now_ = debugger.machine().moment().steps;
        last_ = history->journal().present().steps;
    }
}

float Timeline::offsetOf(u64 step) const {
    return width_ * (std::clamp(step, first_, last_) - first_) / std::max<u64>(last_ - first_, 1);
}

// A bookmark draws the pointer to it, and so does a breakpoint, and least of all a fault.
Timeline::Place Timeline::placeAt(float offset) const {
    const double part = std::clamp(offset / width_, 0.0F, 1.0F);
    const u64 step = first_ + std::llround(part * (last_ - first_));
    const auto isNear = [&](u64 other) {
        return other >= first_ && part > 0 && part < 1 && std::abs(offsetOf(other) - offset) <= cell().x / 2;
    };
    for (const auto& [marked, name] : landmarks_->bookmarks) {
        if (isNear(marked)) {
            return {marked, "bookmark " + name};
        }
    }
    if (const auto found = std::ranges::find_if(landmarks_->breakpoints, isNear);
        found != landmarks_->breakpoints.end()) {
        return {*found, "a breakpoint"};
    }
    std::optional<u64> fault;
    for (const emu::Landmarks::Stretch& stretch : landmarks_->stretches()) {
        const auto distance = [step](u64 other) { return std::max(step, other) - std::min(step, other); };
        if (stretch.counts[0] != 0 && isNear(stretch.lastFault) &&
            (!fault || distance(stretch.lastFault) < distance(*fault))) {
            fault = stretch.lastFault;
        }
    }
    return fault ? Place{*fault, "a fault"} : Place{step};
}

void Timeline::paintExceptions(float left, float top, float height) const {
    const float lane = height / kExceptionInks.size();
    std::array<float, kExceptionInks.size()> painted{-1, -1, -1};
    u64 step = 0;
    for (const emu::Landmarks::Stretch& stretch : landmarks_->stretches()) {
        const float x = std::floor(offsetOf(step));
        for (unsigned kind = 0; kind < kExceptionInks.size() && step >= first_; ++kind) {
            if (stretch.counts[kind] != 0 && std::exchange(painted[kind], x) != x) {
                ImGui::GetWindowDrawList()->AddRectFilled({left + x, top + kind * lane},
                                                          {left + x + 1, top + (kind + 1) * lane - 1},
                                                          kExceptionInks[kind]);
            }
        }
        step += landmarks_->stepsPerStretch();
    }
}

std::optional<u64> Timeline::draw(bool isRunning) {
    const ImVec2 corner = ImGui::GetCursorScreenPos();
    const float height = ImGui::GetFrameHeight(), radius = cell().x / 2.5F;
    const float left = corner.x + radius, bottom = corner.y + height;
    width_ = std::max(ImGui::GetContentRegionAvail().x - 2 * radius, 1.0F);
    ImGui::InvisibleButton("timeline", {width_ + 2 * radius, height});
    const bool isHeld = ImGui::IsItemActive() || ImGui::IsItemDeactivated();
    if (ImGui::IsItemHovered() || isHeld) {
        const Place place = placeAt(ImGui::GetIO().MousePos.x - left);
        ImGui::SetTooltip("%s", fmt::format("step {}{}{}", countText(place.step),
                                            place.name.empty() ? "" : ": ", place.name)
                                    .c_str());
        if (isHeld && std::exchange(wanted_, place.step) != place.step) {
            isWantSent_ = false;
        }
    }

    ImDrawList& list = *ImGui::GetWindowDrawList();
    const float here = left + offsetOf(wanted_.value_or(now_));
    list.AddRectFilled({left, corner.y}, {left + width_, bottom}, paper::kPane);
    list.AddRectFilled({left, corner.y}, {here, bottom}, paper::kRaised);
    paintExceptions(left, corner.y + height / 2, height / 2);
    float painted = -1;
    for (const u64 step : landmarks_->breakpoints) {
        if (const float x = std::floor(left + offsetOf(step));
            step >= first_ && std::exchange(painted, x) != x) {
            list.AddCircleFilled({x, corner.y + height / 4}, radius, ink::kError);
        }
    }
    for (const auto& [step, name] : landmarks_->bookmarks) {
        if (const float x = left + offsetOf(step); step >= first_) {
            list.AddTriangleFilled({x - radius, corner.y}, {x + radius, corner.y}, {x, corner.y + height / 2},
                                   ink::kValue);
        }
    }
    list.AddRectFilled({here - 1, corner.y}, {here + 1, bottom}, ink::kCurrent);

    // While it is dragged, one trip ends before the next begins.
    const bool isReleased = !ImGui::IsItemActive();
    const std::optional<u64> destination = isWantSent_ || (isRunning && !isReleased) ? std::nullopt : wanted_;
    isWantSent_ |= destination.has_value();
    wanted_ = isReleased ? std::nullopt : wanted_;
    return destination;
}

}  // namespace glassbox::gui
