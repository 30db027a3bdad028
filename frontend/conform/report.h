#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>

#include "frontend/conform/result.h"

namespace glassbox::conform {

struct Summary {
    Counts counts;
    std::map<std::string, u64> skips;  // By rule.
    std::vector<std::string> errors;
};

// A file that a run's results go to. It is created at once, so that a bad path costs no run.
class ReportFile {
public:
    virtual ~ReportFile() = default;

    // Results come in the order of their files and positions.
    virtual void add(const Result& result) = 0;
    virtual void finish(const Summary& summary) = 0;
};

std::unique_ptr<ReportFile> makeJsonReport(const std::string& path);
std::unique_ptr<ReportFile> makeJunitReport(const std::string& path);
std::unique_ptr<ReportFile> makeHtmlReport(const std::string& path);

// Counts results, and prints failures and errors as they come.
class Report {
public:
    Report(std::function<void(std::string_view)> printError, std::vector<std::unique_ptr<ReportFile>> files);

    void add(const Result& result);
    // A file that could not be read to its end.
    void error(const std::string& message);
    // Draws a bar on standard error, if that is a terminal.
    void showProgress(double fraction);
    void hideProgress();
    void finish();

    const Summary& summary() const { return summary_; }

private:
    std::function<void(std::string_view)> printError_;
    std::vector<std::unique_ptr<ReportFile>> files_;
    Summary summary_;
    const bool hasTerminal_;
    std::optional<std::chrono::steady_clock::time_point> barDrawnAt_;
};

}  // namespace glassbox::conform
