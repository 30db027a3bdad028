#pragma once

#include <memory>

#include "frontend/conform/input.h"
#include "frontend/conform/test.h"

namespace glassbox::conform {

// Which tests are run and counted.
struct Selection {
    std::vector<std::string> isas;     // With none, all.
    std::vector<std::string> filters;  // A name must hold one of them.
    std::optional<u64> position;
    u64 shard = 0, shards = 1;

    bool hasIsa(std::string_view isa) const;
};

struct FoundFile {
    std::string path;
    bool isInSubfolder = false;  // Of the folder that was searched.
};

// The path itself, or the files of tests under a folder, in order. Throws InputError if there are none.
std::vector<FoundFile> findFiles(const std::string& path);

// The selected tests of a file of any format.
class TestFile {
public:
    // Throws InputError, as next() does.
    TestFile(const FoundFile& found, const Selection& selection);

    std::optional<Test> next();
    std::string_view unit() const { return source_->unit(); }
    double progress() const { return input_.progress(); }
    // Whether its tests need --isa to be run again.
    bool dependsOnIsa() const { return dependsOnIsa_; }
    [[noreturn]] void failAt(const Test& test, std::string_view cause) const {
        input_.failAt(unit(), test.position, cause);
    }

private:
    std::unique_ptr<Source> recognise(const FoundFile& found);
    std::optional<std::string> isaForTestFloat(const FoundFile& found) const;

    const Selection& selection_;
    Input input_;
    bool dependsOnIsa_ = false;
    std::unique_ptr<Source> source_;  // Null if nothing in it is selected.
    u64 turn_;                        // Shards take tests in turn.
};

}  // namespace glassbox::conform
