#pragma once

#include <map>

#include "frontend/conform/result.h"
#include "frontend/conform/runner.h"
#include "frontend/conform/test_file.h"

namespace glassbox::conform {

struct RunOptions {
    std::vector<Subject> subjects() const;

    std::vector<emu::Engine> engines;
    std::vector<emu::Tier> tiers{emu::Tier::Warm};  // Of the JIT.
    Selection selection;
    bool steps = false;
    unsigned jobs = 1;
    std::string program;  // For the command that repeats a test.
};

// Runs tests of any kind on each subject. It serves one thread.
class Judge {
public:
    explicit Judge(const RunOptions& options) : options_(options) {}

    // Throws an InputError that names the test's place in its file.
    Result judge(Test test, const TestFile& file, std::string_view path);

private:
    Runner& runnerFor(const Test& test, Subject subject);
    std::string commandFor(const Test& test, const TestFile& file, std::string_view path) const;

    const RunOptions& options_;
    const std::vector<Subject> subjects_ = options_.subjects();
    std::map<std::tuple<std::string, bool, bool, Subject>, Runner> runners_;
};

}  // namespace glassbox::conform
