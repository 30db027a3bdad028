#include "frontend/conform/suite.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

namespace glassbox::conform {

namespace fs = std::filesystem;

void Suite::runPath(const std::string& path) {
    std::error_code error;
    if (!fs::is_directory(path, error)) {
        return runFile(path);
    }
    std::set<std::string> files;
    for (fs::recursive_directory_iterator entry(path, error); !error && entry != end(entry);
         entry.increment(error)) {
        const std::string name = entry->path();
        if (name.ends_with(".jsonl") || name.ends_with(".jsonl.gz")) {
            files.insert(name);
        }
    }
    if (error || files.empty()) {
        report_.error(fmt::format("folder {}: {}", emu::quote(path),
                                  error ? error.message() : "no *.jsonl or *.jsonl.gz files"));
    }
    for (const std::string& file : files) {
        runFile(file);
    }
}

void Suite::runFile(const std::string& path) {
    try {
        LineReader reader(path);
        while (const std::optional<std::string_view> line = reader.next()) {
            try {
                runCase(parseCase(*line), path, reader.lineNumber());
            } catch (const emu::InputError& cause) {
                reader.fail(cause.what());
            }
        }
    } catch (const emu::InputError& error) {
        report_.error(error.what());
    }
}

std::optional<CaseRunner>& Suite::runner(const std::string& isa, emu::Engine engine) {
    const auto [entry, isNew] = runners_.try_emplace({isa, engine});
    if (isNew) {
        entry->second = CaseRunner::make(isa, engine);
    }
    return entry->second;
}

void Suite::runCase(const Case& test, const std::string& path, u64 line) {
    if (!isas_.empty() && std::ranges::count(isas_, test.isa) == 0) {
        return;
    }
    Failure failure{path, line, test.name, test.assembly};
    for (const emu::Engine engine : engines_) {
        std::optional<CaseRunner>& chosen = runner(test.isa, engine);
        if (!chosen) {
            return report_.skip("no front end for " + test.isa);
        }
        for (const std::string& problem : chosen->run(test)) {
            failure.problems.push_back(
                fmt::format("{}: {}", engine == emu::Engine::Jit ? "jit" : "interpreter", problem));
        }
    }
    if (failure.problems.empty()) {
        report_.pass();
    } else {
        report_.fail(std::move(failure));
    }
}

}  // namespace glassbox::conform
