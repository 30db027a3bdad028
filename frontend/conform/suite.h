#pragma once

#include "frontend/conform/case_runner.h"
#include "frontend/conform/line_reader.h"
#include "frontend/conform/report.h"

namespace glassbox::conform {

// Runs case files on each of the engines, and tells a report.
class Suite {
public:
    // With no `isas`, all are selected.
    Suite(std::vector<emu::Engine> engines, std::vector<std::string> isas, Report& report)
        : engines_(std::move(engines)), isas_(std::move(isas)), report_(report) {}

    // A file, or the *.jsonl and *.jsonl.gz files under a folder. An error ends only the file that has it.
    void runPath(const std::string& path);

private:
    void runFile(const std::string& path);
    void runCase(const Case& test, const std::string& path, u64 line);
    std::optional<CaseRunner>& runner(const std::string& isa, emu::Engine engine);

    std::vector<emu::Engine> engines_;
    std::vector<std::string> isas_;
    Report& report_;
    std::map<std::pair<std::string, emu::Engine>, std::optional<CaseRunner>> runners_;
};

}  // namespace glassbox::conform
