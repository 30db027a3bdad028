#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "ir/integers.h"

namespace glassbox::conform {

struct Failure {
    std::string file;
    u64 line = 0;
    std::string name;
    std::string assembly;
    std::vector<std::string> problems;
};

// Counts results, and prints failures and errors as they come. A case counts once, however many engines ran
// it.
class Report {
public:
    explicit Report(std::function<void(std::string_view)> printError) : printError_(std::move(printError)) {}

    void pass() { ++passed_; }
    void fail(Failure failure);
    void skip(const std::string& rule) { ++skippedByRule_[rule]; }
    // A file that could not be read to its end.
    void error(const std::string& message);

    bool isEmpty() const { return passed_ == 0 && failures_.empty() && skippedByRule_.empty(); }
    bool hasErrors() const { return !errors_.empty(); }
    bool isSuccess() const { return passed_ != 0 && failures_.empty(); }
    void printSummary() const;
    void writeJson(const std::string& path) const;

private:
    u64 skipped() const;

    std::function<void(std::string_view)> printError_;
    u64 passed_ = 0;
    std::vector<Failure> failures_;
    std::map<std::string, u64> skippedByRule_;
    std::vector<std::string> errors_;
};

}  // namespace glassbox::conform
