#include "frontend/gui/shell/dialog.h"

#include <imgui.h>
#include <imgui_stdlib.h>

#include <utility>

#include "emu/base/input_error.h"
#include "frontend/gui/shell/theme.h"

namespace glassbox::gui {

namespace {

void drawWrapped(ImU32 colour, const std::string& text) {
    ImGui::PushTextWrapPos(ImGui::GetCursorPosX() + fieldWidth());
    label(colour, text);
    ImGui::PopTextWrapPos();
}

}  // namespace

float fieldWidth() { return cell().x * 70; }

void drawHint(const std::string& text) { drawWrapped(ink::kDim, text); }

void Dialog::open(Form form) {
    if (form_) {
        next_ = std::move(form);
        return;
    }
    form_ = std::move(form);
    error_.clear();
    takesFocus_ = true;
}

void Dialog::ask(std::string title, std::string hint, std::string initial,
                 std::function<void(const std::string&)> submit) {
    answer_ = std::move(initial);
    const auto drawField = [this, hint = std::move(hint)](bool takesFocus) {
        if (takesFocus) {
            ImGui::SetKeyboardFocusHere();
        }
        ImGui::SetNextItemWidth(fieldWidth());
        ImGui::InputText("##answer", &answer_, ImGuiInputTextFlags_AutoSelectAll);
        drawHint(hint);
    };
    open({std::move(title), drawField, [this, submit = std::move(submit)] { submit(answer_); }});
}

bool Dialog::trySubmit() {
    try {
        if (form_->submit) {
            form_->submit();
        }
        return true;
    } catch (const emu::InputError& error) {
        error_ = error.what();
        takesFocus_ = true;
        return false;
    }
}

void Dialog::draw(Key key) {
    if (!form_) {
        return;
    }
    if (!ImGui::IsPopupOpen("dialog")) {
        ImGui::OpenPopup("dialog");
    }
    const ImVec2 screen = ImGui::GetIO().DisplaySize;
    ImGui::SetNextWindowPos({screen.x / 2, cell().y * 5}, ImGuiCond_Always, {0.5F, 0});
    ImGui::SetNextWindowSizeConstraints({}, {screen.x, screen.y - cell().y * 6});
    ImGui::PushStyleColor(ImGuiCol_Border, paper::kAccent);
    const bool isShown =
        ImGui::BeginPopupModal("dialog", nullptr,
                               ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_AlwaysAutoResize |
                                   ImGuiWindowFlags_NoMove | ImGuiWindowFlags_HorizontalScrollbar);
    ImGui::PopStyleColor();
    if (!isShown) {
        return;
    }
    label(ink::kHeading, form_->title);
    form_->drawFields(!ImGui::IsWindowAppearing() && std::exchange(takesFocus_, false));
    if (!error_.empty()) {
        drawWrapped(ink::kError, error_);
    }
    const ImVec2 buttonSize{cell().x * 10, 0};
    const bool isConfirmed = ImGui::Button("OK", buttonSize) || key == Key{SDLK_RETURN};
    bool isCancelled = key == Key{SDLK_ESCAPE};
    if (form_->submit) {
        ImGui::SameLine();
        isCancelled |= ImGui::Button("Cancel", buttonSize);
    }
    if (isCancelled || (isConfirmed && trySubmit())) {
        ImGui::CloseCurrentPopup();
        form_ = std::exchange(next_, std::nullopt);
        error_.clear();
        takesFocus_ = true;
    }
    ImGui::EndPopup();
}

}  // namespace glassbox::gui
