#include "frontend/conform/report.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "emu/host/file.h"

namespace glassbox::conform {

std::string Result::place() const { return fmt::format("{} {} {}", emu::quote(file), unit, position); }

std::string Result::details() const {
    std::string text = assembly.empty() ? "" : fmt::format("  asm: {}\n", emu::quote(assembly));
    for (const std::vector<std::string>* lines : {&disassembly, &problems}) {
        for (const std::string& line : *lines) {
            text += fmt::format("  {}\n", line);
        }
    }
    return text + fmt::format("  repeat: {}\n", command);
}

std::string Counts::text() const {
    return fmt::format("{} passed, {} failed, {} skipped", passed, failed, skipped);
}

Report::Report(std::function<void(std::string_view)> printError,
               std::vector<std::unique_ptr<ReportFile>> files)
    : printError_(std::move(printError)),
      files_(std::move(files)),
      hasTerminal_(isatty(STDERR_FILENO) != 0) {}

void Report::add(const Result& result) {
    summary_.counts.add(result);
    if (result.isFailed()) {
        hideProgress();
        fmt::print("FAIL {} ({})\n{}", emu::quote(result.name), result.place(), result.details());
    } else if (result.isSkipped()) {
        ++summary_.skips[result.skipRule];
    }
    for (const auto& file : files_) {
        file->add(result);
    }
}

void Report::error(const std::string& message) {
    hideProgress();
    printError_(message);
    summary_.errors.push_back(message);
}

void Report::showProgress(double fraction) {
    constexpr int kCells = 20, kUsualColumns = 80;
    const auto now = std::chrono::steady_clock::now();
    if (!hasTerminal_ || (barDrawnAt_ && now - *barDrawnAt_ < std::chrono::milliseconds{100})) {
        return;
    }
    barDrawnAt_ = now;
    winsize size{};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    fraction = std::clamp(fraction, 0.0, 1.0);
    const std::string bar = fmt::format("[{:<{}}] {:3.0f}%  {}", std::string(fraction * kCells, '#'), kCells,
                                        100 * fraction, summary_.counts.text());
    // A line that wrapped could not be drawn over.
    std::fputs(
        fmt::format("\r{:.{}}\x1b[K", bar, (size.ws_col == 0 ? kUsualColumns : size.ws_col) - 1).c_str(),
        stderr);
}

void Report::hideProgress() {
    if (barDrawnAt_) {
        barDrawnAt_.reset();
        std::fputs("\r\x1b[K", stderr);
    }
}

void Report::finish() {
    for (const auto& [rule, count] : summary_.skips) {
        fmt::print("skipped {}: {}\n", count, rule);
    }
    fmt::print("{}\n", summary_.counts.text());
    for (const auto& file : files_) {
        file->finish(summary_);
    }
}

}  // namespace glassbox::conform
