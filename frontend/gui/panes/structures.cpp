// Decoded structures: a page walk, descriptor tables, devices, and what a test expects.
#include <utility>

#include "emu/debug/views.h"
#include "frontend/gui/panes/list_pane.h"

namespace glassbox::gui {

namespace {

class PageWalkPane final : public ListPane {
public:
    using ListPane::ListPane;

    void reveal(u64 address) override { address_ = address; }

private:
    void drawControls(Key /*key*/) override {
        beginControls();
        if (ImGui::Button("Go to…")) {
            bench_.askForAddress("Walk the page tables for", "walk");
        }
        ImGui::SameLine();
        if (bool follows = !address_; ImGui::Checkbox("Follow the cursor", &follows)) {
            address_ = follows ? std::nullopt : std::optional(bench_.cursor().address);
            isStale = true;
        }
    }

    Lines list(emu::Debugger& debugger) override {
        Lines lines;
        addTable(lines, debugger.inspector().pageWalk(address_.value_or(bench_.cursor().address)),
                 listing_.columns());
        return lines;
    }

    std::optional<u64> address_;
};

// One of several tables.
class ChoicePane : public ListPane {
public:
    using ListPane::ListPane;

protected:
    virtual std::vector<std::string> names(emu::Debugger& debugger) = 0;
    virtual emu::Table table(emu::Debugger& debugger, unsigned index) = 0;

private:
    void drawControls(Key key) final { drawChoice(names_, chosen_, key); }

    Lines list(emu::Debugger& debugger) final {
        names_ = names(debugger);
        if (names_.empty()) {
            return notice("This machine has none.");
        }
        Lines lines;
        addTable(lines, table(debugger, std::min<unsigned>(chosen_, names_.size() - 1)), listing_.columns());
        return lines;
    }

    std::vector<std::string> names_;
    unsigned chosen_ = 0;
};

class TablesPane final : public ChoicePane {
public:
    using ChoicePane::ChoicePane;

private:
    std::vector<std::string> names(emu::Debugger& debugger) override {
        tables_ = debugger.inspector().descriptorTables();
        std::vector<std::string> titles;
        for (emu::Table& table : tables_) {
            titles.push_back(std::exchange(table.title, ""));
        }
        return titles;
    }
    emu::Table table(emu::Debugger& /*debugger*/, unsigned index) override { return tables_[index]; }

    std::vector<emu::Table> tables_;
};

class DevicesPane final : public ChoicePane {
public:
    using ChoicePane::ChoicePane;

private:
    std::vector<std::string> names(emu::Debugger& debugger) override {
        std::vector<std::string> found;
        for (const auto& entry : debugger.machine().devices()) {
            found.push_back(entry.name);
        }
        return found;
    }
    emu::Table table(emu::Debugger& debugger, unsigned index) override {
        return emu::deviceTable("", *debugger.machine().devices()[index].device);
    }
};

class ExpectedPane final : public ListPane {
public:
    using ListPane::ListPane;

private:
    Lines list(emu::Debugger& /*debugger*/) override {
        Lines lines;
        addTable(lines, bench_.setup().expectations(), listing_.columns());
        return lines;
    }
};

}  // namespace

std::unique_ptr<Pane> makeExpectedPane(Workbench& bench) {
    return bench.setup().expectations ? std::make_unique<ExpectedPane>(bench) : nullptr;
}
std::unique_ptr<Pane> makePageWalkPane(Workbench& bench) { return std::make_unique<PageWalkPane>(bench); }
std::unique_ptr<Pane> makeTablesPane(Workbench& bench) { return std::make_unique<TablesPane>(bench); }
std::unique_ptr<Pane> makeDevicesPane(Workbench& bench) { return std::make_unique<DevicesPane>(bench); }

}  // namespace glassbox::gui
