#pragma once

#include "frontend/conform/test.h"

namespace glassbox::conform {

// What became of a test. It counts once, however many engines ran it.
struct Result {
    std::string_view file;
    std::string_view unit;  // Of the position.
    u64 position;
    std::string name;
    Opcode opcode;
    std::string skipRule;

    // For a failure.
    std::vector<std::string> problems;
    std::string assembly;
    std::vector<std::string> disassembly;
    std::string command;  // That repeats it.

    bool isSkipped() const { return !skipRule.empty(); }
    bool isFailed() const { return !problems.empty(); }
    std::string place() const;
    // All that is known of a failure, in lines.
    std::string details() const;
};

struct Counts {
    u64 passed = 0, failed = 0, skipped = 0;

    void add(const Result& result) {
        ++(result.isFailed() ? failed : (result.isSkipped() ? skipped : passed));
    }
    u64 total() const { return passed + failed + skipped; }
    std::string text() const;
};

}  // namespace glassbox::conform
