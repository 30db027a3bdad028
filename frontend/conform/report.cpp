#include "frontend/conform/report.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "emu/host/file.h"

namespace glassbox::conform {

void Report::fail(Failure failure) {
    fmt::print("FAIL {} ({} line {})\n", emu::quote(failure.name), emu::quote(failure.file), failure.line);
    if (!failure.assembly.empty()) {
        fmt::print("  asm: {}\n", emu::quote(failure.assembly));
    }
    for (const std::string& problem : failure.problems) {
        fmt::print("  {}\n", problem);
    }
    failures_.push_back(std::move(failure));
}

void Report::error(const std::string& message) {
    printError_(message);
    errors_.push_back(message);
}

u64 Report::skipped() const {
    u64 total = 0;
    for (const auto& [rule, count] : skippedByRule_) {
        total += count;
    }
    return total;
}

void Report::printSummary() const {
    for (const auto& [rule, count] : skippedByRule_) {
        fmt::print("skipped {}: {}\n", count, rule);
    }
    fmt::print("{} passed, {} failed, {} skipped\n", passed_, failures_.size(), skipped());
}

void Report::writeJson(const std::string& path) const {
    using Json = nlohmann::json;
    Json failures = Json::array();
    for (const Failure& failure : failures_) {
        failures.push_back({{"file", failure.file},
                            {"line", failure.line},
                            {"name", failure.name},
                            {"problems", failure.problems}});
    }
    const Json json{{"passed", passed_},    {"failed", failures_.size()}, {"skipped", skipped()},
                    {"failures", failures}, {"skips", skippedByRule_},    {"errors", errors_}};
    const std::string text = json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
    emu::File("--json file", path, emu::File::Mode::Create)
        .write({reinterpret_cast<const u8*>(text.data()), text.size()});
}

}  // namespace glassbox::conform
