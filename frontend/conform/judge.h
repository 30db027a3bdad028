#pragma once

#include <map>

#include "frontend/conform/result.h"
#include "frontend/conform/runner.h"
#include "frontend/conform/test_file.h"

namespace glassbox::conform {

struct RunOptions {
    std::vector<emu::Engine> engines;
    Selection selection;
    bool steps = false;
    unsigned jobs = 1;
    std::string program;  // For the command that repeats a test.
};

// Runs tests of any kind on each engine. It serves one thread.
class Judge {
public:
    explicit Judge(const RunOptions& options) : options_(options) {}

    // Throws an InputError that names the test's place in its file.
    Result judge(Test test, const TestFile& file, std::string_view path);

private:
    Runner& runnerFor(const Test& test, emu::Engine engine);
    std::string commandFor(const Test& test, const TestFile& file, std::string_view path) const;

    const RunOptions& options_;
    std::map<std::tuple<std::string, bool, emu::Engine>, Runner> runners_;
};

}  // namespace glassbox::conform
