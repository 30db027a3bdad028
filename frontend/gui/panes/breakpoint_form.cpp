#include "frontend/gui/panes/breakpoint_form.h"

#include <fmt/core.h>
#include <imgui_stdlib.h>

#include <algorithm>

#include "emu/debug/text.h"

namespace glassbox::gui {

namespace {

using emu::Breakpoint;
using Kind = Breakpoint::Kind;
using Space = emu::Watchpoint::Space;

struct Event {
    const char* name;
    Kind kind;
    Space space;
    const char* hint;
};
constexpr const char* kByName =
    "The start of its name, as the Exceptions pane gives it. Leave it empty for all.";
constexpr const char* kByAddress = "An address, a symbol or an expression.";
constexpr std::array kEvents{
    Event{"code", Kind::Code, {}, "An address, a symbol, FILE:LINE or an expression."},
    Event{"memory", Kind::Access, Space::Virtual, kByAddress},
    Event{"physical memory", Kind::Access, Space::Physical, kByAddress},
    Event{"device", Kind::Access, Space::Device, "A physical address. Leave it empty for all devices."},
    Event{"port", Kind::Access, Space::Port, "A port's number. Leave it empty for all ports."},
    Event{"fault", Kind::Fault, {}, kByName},
    Event{"interrupt", Kind::Interrupt, {}, kByName},
    Event{"system call", Kind::SystemCall, {}, kByName},
};

const Event* eventOf(const Breakpoint& breakpoint) {
    return std::ranges::find_if(kEvents, [&](const Event& event) {
        return event.kind == breakpoint.kind &&
               (event.kind != Kind::Access || event.space == breakpoint.watch.space);
    });
}

bool watchesAll(const emu::Watchpoint& watch) { return watch.first == 0 && watch.last == ~u64{0}; }

class Form {
public:
    Form(const Breakpoint& initial, bool isNew) : draft_(initial), event_(eventOf(initial)) {
        if (isNew) {
            return;
        }
        if (initial.kind == Kind::Code) {
            where_ = fmt::format("{:#x}", initial.address);
        } else if (initial.kind != Kind::Access) {
            where_ = initial.name;
        } else if (!watchesAll(initial.watch)) {
            where_ = fmt::format("{:#x}", initial.watch.first);
            bytes_ = std::to_string(initial.watch.last - initial.watch.first + 1);
        }
    }

    void draw(bool takesFocus) {
        for (const Event& event : kEvents) {
            if (&event != kEvents.data() && event.kind != Kind::Fault) {
                ImGui::SameLine();
            }
            if (ImGui::RadioButton(event.name, event_ == &event)) {
                event_ = &event;
                takesFocus = true;
            }
        }
        drawField(event_->kind <= Kind::Access ? "At" : "Name", where_, takesFocus);
        drawHint(event_->hint);
        if (event_->kind == Kind::Access) {
            drawField("Bytes", bytes_, false);
            ImGui::Checkbox("Reads", &draft_.watch.reads);
            ImGui::SameLine();
            ImGui::Checkbox("Writes", &draft_.watch.writes);
        }
        drawField("Only if", draft_.condition, false);
        drawHint(
            "An expression over registers and memory, such as u32[counter] == 3. Leave it empty to stop "
            "always.");
    }

    Breakpoint finish(const emu::Debugger& debugger) const {
        Breakpoint result = draft_;
        result.kind = event_->kind;
        result.condition = emu::trimmed(draft_.condition);
        if (result.kind == Kind::Code) {
            result.address = debugger.evaluate(where_);
        } else if (result.kind == Kind::Access) {
            fillWatch(result.watch, debugger);
        } else {
            result.name = emu::trimmed(where_);
        }
        return result;
    }

private:
    static void drawField(const char* name, std::string& text, bool takesFocus) {
        constexpr int kNameCells = 8;
        ImGui::AlignTextToFramePadding();
        label(ink::kPlain, fmt::format("{:<{}}", name, kNameCells));
        ImGui::SameLine(0, 0);
        ImGui::PushID(name);
        if (takesFocus) {
            ImGui::SetKeyboardFocusHere();
        }
        ImGui::SetNextItemWidth(fieldWidth() - kNameCells * cell().x);
        ImGui::InputText("##field", &text, ImGuiInputTextFlags_AutoSelectAll);
        ImGui::PopID();
    }

    void fillWatch(emu::Watchpoint& watch, const emu::Debugger& debugger) const {
        watch.space = event_->space;
        if (!watch.reads && !watch.writes) {
            throw emu::InputError("choose reads, writes or both");
        }
        if (emu::trimmed(where_).empty() && (watch.space == Space::Device || watch.space == Space::Port)) {
            watch.first = 0;
            watch.last = ~u64{0};
            return;
        }
        const u64 bytes = debugger.evaluate(bytes_);
        watch.first = debugger.evaluate(where_);
        watch.last = watch.first + bytes - 1;
        if (bytes == 0 || watch.last < watch.first) {
            throw emu::InputError("the range is empty, or passes the end of memory");
        }
    }

    Breakpoint draft_;
    const Event* event_;
    std::string where_, bytes_ = "1";
};

}  // namespace

void askForBreakpoint(Workbench& bench, const Breakpoint& initial, std::optional<emu::BreakpointId> id) {
    const auto form = std::make_shared<Form>(initial, !id);
    const auto submit = [&bench, form, id] {
        bench.change([&](emu::Debugger& debugger) {
            if (id) {
                debugger.breakpoints().change(*id, form->finish(debugger));
            } else {
                debugger.breakpoints().add(form->finish(debugger));
            }
        });
        bench.layout().raise("breakpoints");
    };
    bench.dialog().open({id ? fmt::format("Breakpoint {}", *id) : "Break on",
                         [form](bool takesFocus) { form->draw(takesFocus); }, submit});
}

std::string breakpointText(const Breakpoint& breakpoint, const emu::Symbols& symbols) {
    const auto place = [&](u64 address, bool isVirtual) {
        const std::string name = isVirtual ? symbols.nameOf(address) : "";
        return name.empty() ? fmt::format("{:#x}", address) : name;
    };
    const char* event = eventOf(breakpoint)->name;
    if (breakpoint.kind == Kind::Code) {
        return place(breakpoint.address, true);
    }
    if (breakpoint.kind != Kind::Access) {
        return breakpoint.name.empty() ? fmt::format("any {}", event)
                                       : fmt::format("{} {}", event, breakpoint.name);
    }
    const emu::Watchpoint& watch = breakpoint.watch;
    const char* access = !watch.reads ? "write" : watch.writes ? "access" : "read";
    if (watchesAll(watch)) {
        return fmt::format("any {} {}", event, access);
    }
    const u64 bytes = watch.last - watch.first + 1;
    return fmt::format("{} {} at {}{}", event, access, place(watch.first, watch.space == Space::Virtual),
                       bytes == 1 ? "" : fmt::format(", {} bytes", bytes));
}

}  // namespace glassbox::gui
