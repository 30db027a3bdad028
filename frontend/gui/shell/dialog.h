#pragma once

#include <functional>
#include <optional>
#include <string>

#include "frontend/gui/shell/key.h"

namespace glassbox::gui {

// The one question that the window may have open. An answer that throws InputError leaves it open, with the
// cause beneath it.
class Dialog {
public:
    struct Form {
        std::string title;
        // `takesFocus` says that the main field should take the keyboard.
        std::function<void(bool takesFocus)> drawFields;
        std::function<void()> submit;  // With none, the form only informs.
    };

    // An answer may open another, which follows its own.
    void open(Form form);
    // A form with one line of text.
    void ask(std::string title, std::string hint, std::string initial,
             std::function<void(const std::string&)> submit);
    bool isOpen() const { return form_.has_value(); }
    const std::string& error() const { return error_; }
    void draw(Key key);

private:
    bool trySubmit();

    std::optional<Form> form_, next_;
    std::string answer_, error_;
    bool takesFocus_ = false;
};

// The width of a form's fields.
float fieldWidth();
// A wrapped note beneath a field.
void drawHint(const std::string& text);

}  // namespace glassbox::gui
