#include <fmt/core.h>

#include "frontend/gui/shell/commands.h"

namespace glassbox::gui {

namespace {

using Menu = Command::Menu;
using emu::Debugger;

void askForBookmark(Workbench& bench) {
    bench.dialog().ask("Bookmark this step", "Its name. With none, a bookmark that is here goes.", "here",
                       [&bench](const std::string& name) {
                           bench.change([&](Debugger& debugger) {
                               auto& bookmarks = debugger.history()->landmarks().bookmarks;
                               const u64 step = debugger.machine().moment().steps;
                               if (name.empty()) {
                                   bookmarks.erase(step);
                               } else {
                                   bookmarks[step] = name;
                               }
                           });
                       });
}

void goToBookmark(Debugger& debugger, bool isBackwards) {
    const auto& bookmarks = debugger.history()->landmarks().bookmarks;
    const u64 now = debugger.machine().moment().steps;
    const auto next = isBackwards ? bookmarks.lower_bound(now) : bookmarks.upper_bound(now);
    if (next == (isBackwards ? bookmarks.lower_bound(debugger.history()->firstStep()) : bookmarks.end())) {
        throw emu::InputError(fmt::format("there is no {} bookmark", isBackwards ? "earlier" : "later"));
    }
    debugger.reverse().goTo(isBackwards ? std::prev(next)->first : next->first);
}

void askAndGo(Workbench& bench, std::string title, std::string hint,
              void (*go)(Debugger&, const std::string&)) {
    bench.dialog().ask(std::move(title), std::move(hint), "", [&bench, go](const std::string& text) {
        bench.control([&](Debugger& debugger) { go(debugger, text); });
    });
}

void askForLastWrite(Workbench& bench) {
    askAndGo(bench, "Go to the last write",
             "A register, or an address and perhaps a comma and a length. In Registers and Memory, this key "
             "takes what is selected.",
             [](Debugger& debugger, const std::string& text) { debugger.reverse().goToLastWrite(text); });
}

void askForStep(Workbench& bench) {
    askAndGo(bench, "Go to a step", "Its number, counted from power-on.",
             [](Debugger& debugger, const std::string& text) {
                 debugger.reverse().goTo(debugger.evaluate(text));
             });
}

void askForSnapshot(Workbench& bench) {
    bench.dialog().ask("Save the machine", "The path of a snapshot, for --restore.", "",
                       [&bench](const std::string& path) {
                           bench.change([&](Debugger& debugger) {
                               debugger.finishInstruction();
                               bench.setup().save(path);
                           });
                           bench.inform("Saved " + path);
                       });
}

}  // namespace

void addTimeCommands(Workbench& bench) {
    if (bench.setup().save) {
        bench.add({Menu::File, "Save the machine…", ctrl('s'), [&bench] { askForSnapshot(bench); }});
    }
    if (!bench.timeline().exists()) {
        return;
    }
    const auto control = [&bench](const Runner::Task& task) {
        return [&bench, task] { bench.control(task); };
    };
    const auto goBack = [&control](void (emu::ReverseSearch::*command)()) {
        return control([command](Debugger& debugger) { (debugger.reverse().*command)(); });
    };
    const auto lastWrite = [&bench] {
        if (!bench.pane(bench.layout().focus()).goToLastWrite()) {
            askForLastWrite(bench);
        }
    };
    const auto isPaused = [&bench] { return !bench.status().isRunning; };
    for (const Command& command : std::initializer_list<Command>{
             {Menu::Time, "Run back", ctrl(SDLK_F5), goBack(&emu::ReverseSearch::runBack), isPaused,
              "◀ Back"},
             {Menu::Time, "Back one IR op", ctrl(SDLK_F7), goBack(&emu::ReverseSearch::stepOpBack), isPaused,
              "⇡ Op"},
             {Menu::Time, "Back one instruction", ctrl(SDLK_F11),
              goBack(&emu::ReverseSearch::stepInstructionBack), isPaused, "↑ Step"},
             {Menu::Time, "Back over", ctrl(SDLK_F10), goBack(&emu::ReverseSearch::stepOverBack), isPaused,
              "↶ Over"},
             {Menu::Time, "Go to the last write…", {SDLK_F8}, lastWrite, isPaused, "Last write"},
             {Menu::Time, "Go to a step…", ctrl('j'), [&bench] { askForStep(bench); }, isPaused},
             {Menu::Time, "Go to the present", ctrl(SDLK_END),
              control([](Debugger& debugger) { debugger.reverse().goTo(emu::Machine::kNoStepLimit); }),
              isPaused},
             {Menu::Time, "Bookmark this step…", ctrl(SDLK_F2), [&bench] { askForBookmark(bench); },
              isPaused},
             {Menu::Time,
              "Next bookmark",
              {SDLK_F2},
              control([](Debugger& debugger) { goToBookmark(debugger, false); }),
              isPaused},
             {Menu::Time,
              "Previous bookmark",
              {SDLK_F2, Key::kShift},
              control([](Debugger& debugger) { goToBookmark(debugger, true); }),
              isPaused},
         }) {
        bench.add(command);
    }
}

}  // namespace glassbox::gui
