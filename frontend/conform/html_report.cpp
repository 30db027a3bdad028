#include <fmt/core.h>

#include <algorithm>

#include "frontend/conform/markup.h"
#include "frontend/conform/report.h"

namespace glassbox::conform {
namespace {

constexpr unsigned kMostFailures = 1000;
constexpr unsigned kFailuresOfEachOpcode = 20;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Glassbox conformance</title>
<style>
body { font: 15px/1.4 system-ui, sans-serif; color: #1c2329; background: #fff; max-width: 1100px; margin: 2em auto; padding: 0 1em }
h1 { margin-bottom: 0 }
h2 { margin: 1.6em 0 .4em; font-size: 1.2em }
h2 small { font-weight: normal; color: #59646e; margin-left: .6em }
table { border-collapse: collapse }
td, th { padding: 2px 10px 2px 0; text-align: left; vertical-align: top }
.count { text-align: right }
.grid { width: 100%; table-layout: fixed }
.grid td { padding: 1px; border: 1px solid #e3e7ea; height: 26px; vertical-align: middle }
.grid th { padding: 2px; color: #59646e; text-align: center; vertical-align: middle }
.grid tr > :first-child { width: 1.5em }
.cell { display: inline-block; box-sizing: border-box; margin: 1px; padding: 3px 6px; border-radius: 3px;
        font: 12px monospace; color: inherit; text-align: center; text-decoration: none }
.grid .cell { margin: 0; padding: 5px 0; width: 100% }
.grid .part { width: 50%; padding: 1px 0; font-size: 10px; border: 1px solid #fff }
.pass { background: #a9dfb4 } .some { background: #e4efa6 } .skip { background: #d9dde1 }
.cell.fail { background: #c62f2f; color: #fff; font-weight: bold }
.bad { color: #c62f2f } .good { color: #1c7a36 }
pre { background: #f4f6f8; padding: .6em 0; margin: .3em 0 1em; overflow-x: auto }
</style></head><body>
<h1>Glassbox conformance</h1>
)";
constexpr std::string_view kLegend = R"(<p><span class="cell pass">all passed</span>
<span class="cell some">passed, some skipped</span> <span class="cell skip">all skipped</span>
<span class="cell fail">some failed</span> Point at an opcode for its counts. A red one leads to its failures.</p>
)";

struct Cell {
    Counts counts;
    std::optional<u8> place;
    std::optional<unsigned> firstFailure;
};

struct PassMap {
    Counts counts;
    std::map<std::string, Cell> cells;
};

std::string draw(const std::string& label, const Cell& cell) {
    const Counts& counts = cell.counts;
    const char* state =
        counts.failed != 0 ? "fail" : (counts.passed == 0 ? "skip" : (counts.skipped != 0 ? "some" : "pass"));
    return fmt::format(R"(<a class="cell {0}{1}"{2} title="{3}: {4}">{3}</a>)", state,
                       cell.place && label.find('.') != std::string::npos ? " part" : "",
                       cell.firstFailure ? fmt::format(R"( href="#f{}")", *cell.firstFailure) : "",
                       escapeMarkup(label), counts.text());
}

std::string draw(const PassMap& map) {
    std::string loose;
    std::map<unsigned, std::array<std::string, 16>> rows;
    for (const auto& [label, cell] : map.cells) {
        (cell.place ? rows[*cell.place / 16][*cell.place % 16] : loose) += draw(label, cell);
    }
    if (rows.empty()) {
        return "<p>" + loose + "</p>\n";
    }
    std::string text = "<table class=\"grid\"><tr><th></th>";
    for (unsigned column = 0; column < 16; ++column) {
        text += fmt::format("<th>{:X}</th>", column);
    }
    for (const auto& [row, cells] : rows) {
        text += fmt::format("</tr>\n<tr><th>{:X}</th>", row);
        for (const std::string& cell : cells) {
            text += "<td>" + cell + "</td>";
        }
    }
    return text + "</tr></table>\n";
}

class HtmlReport final : public ReportFile {
public:
    explicit HtmlReport(const std::string& path) : file_("--html file", path, emu::File::Mode::Create) {}

    void add(const Result& result) override {
        PassMap& map = maps_[result.opcode.map];
        Cell& cell = map.cells[result.opcode.label];
        map.counts.add(result);
        cell.counts.add(result);
        cell.place = result.opcode.place;
        if (result.isFailed() && cell.counts.failed <= kFailuresOfEachOpcode && shown_ < kMostFailures) {
            cell.firstFailure = cell.firstFailure.value_or(shown_);
            failures_ += fmt::format("<div id=\"f{}\"><b>{}</b> ({})<pre>{}</pre></div>\n", shown_++,
                                     escapeMarkup(result.name), escapeMarkup(result.place()),
                                     escapeMarkup(result.details()));
        }
    }

    void finish(const Summary& summary) override {
        const Counts& counts = summary.counts;
        const bool isGood = counts.passed != 0 && counts.failed == 0 && summary.errors.empty();
        std::string page =
            fmt::format("{}<h2 class=\"{}\">{}</h2>\n", kHead, isGood ? "good" : "bad", counts.text());
        for (const std::string& error : summary.errors) {
            page += fmt::format("<p class=\"bad\">{}</p>\n", escapeMarkup(error));
        }
        page += kLegend;
        for (const auto& [name, map] : maps_) {
            page += fmt::format("<h2>{}<small>{}</small></h2>\n{}", escapeMarkup(name), map.counts.text(),
                                draw(map));
        }
        if (!summary.skips.empty()) {
            page += "<h2>Skipped</h2>\n<table>\n";
            for (const auto& [rule, count] : summary.skips) {
                page += fmt::format("<tr><td class=\"count\">{}</td><td>{}</td></tr>\n", count,
                                    escapeMarkup(rule));
            }
            page += "</table>\n";
        }
        if (counts.failed != 0) {
            page += fmt::format("<h2>Failures<small>{} of {} shown</small></h2>\n{}", shown_, counts.failed,
                                failures_);
        }
        writeText(file_, page + "</body></html>\n");
    }

private:
    emu::File file_;
    std::map<std::string, PassMap> maps_;
    std::string failures_;
    unsigned shown_ = 0;
};

}  // namespace

std::unique_ptr<ReportFile> makeHtmlReport(const std::string& path) {
    return std::make_unique<HtmlReport>(path);
}

}  // namespace glassbox::conform
