#include "frontend/conform/test_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "emu/debug/text.h"
#include "frontend/conform/case_file.h"
#include "frontend/conform/single_step/source.h"
#include "frontend/conform/testfloat/function.h"

namespace glassbox::conform {

namespace {

namespace fs = std::filesystem;

fs::path withoutGz(const fs::path& path) {
    return emu::lowerCase(path.extension().string()) == ".gz" ? path.stem() : path.filename();
}

std::string extensionOf(const fs::path& path) { return emu::lowerCase(withoutGz(path).extension().string()); }

// "F7.6" or "67660FA4". Other JSON files are likelier to be metadata or reports.
bool isOpcodeName(std::string_view name) {
    name = name.substr(0, name.find('.'));
    for (const std::string_view prefix : {"67", "66", "0f"}) {
        name.remove_prefix(name.size() > 2 && name.starts_with(prefix) ? 2 : 0);
    }
    return name.size() == 2 && name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool holdsTests(const fs::path& path) {
    const std::string extension = extensionOf(path);
    return extension == ".jsonl" || extension == ".moo" ||
           (extension == ".json" && isOpcodeName(emu::lowerCase(path.filename().string()))) ||
           (extension == ".txt" && testfloat::functionOf(path.filename().string()));
}

bool startsArrayOfObjects(std::string_view text) {
    text = emu::trimmed(text);
    return text.starts_with('[') && emu::trimmed(text.substr(1)).find_first_of("{]") == 0;
}

}  // namespace

bool Selection::hasIsa(std::string_view isa) const {
    return isas.empty() || std::ranges::any_of(isas, [&](const std::string& chosen) {
               return chosen == isa || (chosen == "x86-64" && isa.starts_with("x86"));
           });
}

std::vector<FoundFile> findFiles(const std::string& path) {
    std::error_code error;
    if (!fs::is_directory(path, error)) {
        return {{path}};
    }
    std::vector<FoundFile> files;
    for (fs::recursive_directory_iterator entry(path, error); !error && entry != end(entry);
         entry.increment(error)) {
        if (std::error_code ignored; holdsTests(entry->path()) && !entry->is_directory(ignored)) {
            files.push_back({entry->path(), entry.depth() > 0});
        }
    }
    if (error || files.empty()) {
        throw emu::InputError(
            fmt::format("folder {}: {}", emu::quote(path),
                        error ? error.message() : "no *.jsonl, SingleStepTests or TestFloat files"));
    }
    std::ranges::sort(files, {}, &FoundFile::path);
    return files;
}

TestFile::TestFile(const FoundFile& found, const Selection& selection)
    : selection_(selection), input_("test file", found.path), source_(recognise(found)) {
    // Each file starts at another shard, by its name alone, so that short files spread evenly on any host.
    const std::string name = fs::path(found.path).filename();
    turn_ =
        std::accumulate(name.begin(), name.end(), u64{0}, [](u64 sum, u8 letter) { return sum + letter; });
}

// TestFloat's lines depend on the rules for NaNs and tininess, which a folder called x86 or arm declares.
std::optional<std::string> TestFile::isaForTestFloat(const FoundFile& found) const {
    const std::string folder = fs::absolute(found.path).lexically_normal().parent_path().filename();
    const bool isDeclared = folder == "x86" || folder == "arm";
    if (selection_.isas.size() == 1 && !(isDeclared && found.isInSubfolder)) {
        return selection_.isas.front();
    }
    if (!isDeclared) {
        input_.fail("TestFloat output needs --isa with one instruction set");
    }
    for (const std::string& isa :
         selection_.isas.empty() ? std::vector<std::string>{"x86-64", "a64"} : selection_.isas) {
        // AArch32 lacks some of the functions, so a search from above does not take the files for it.
        const bool isAarch32 = isa == "a32" || isa == "t32";
        if (isa.starts_with("x86") == (folder == "x86") && !(isAarch32 && found.isInSubfolder)) {
            return isa;
        }
    }
    return std::nullopt;
}

std::unique_ptr<Source> TestFile::recognise(const FoundFile& found) {
    const std::string_view start = emu::withoutByteOrderMark(input_.peek(4096));
    const bool isMoo = start.starts_with("MOO ") || extensionOf(found.path) == ".moo";
    if (isMoo || startsArrayOfObjects(start)) {
        return !selection_.hasIsa("x86-16")
                   ? nullptr
                   : single_step::makeSource((isMoo ? single_step::readMoo : single_step::readJson)(input_),
                                             found.path);
    }
    const auto function = testfloat::functionOf(fs::path(found.path).filename().string());
    if (!function || emu::trimmed(start).starts_with('{')) {
        return readCases(input_);
    }
    dependsOnIsa_ = true;
    const std::optional<std::string> isa = isaForTestFloat(found);
    if (isa == "x86-16") {
        input_.fail("TestFloat output does not run as x86-16");
    }
    return isa ? testfloat::readLines(input_, *function, *isa) : nullptr;
}

std::optional<Test> TestFile::next() {
    while (std::optional<Test> test = source_ ? source_->next() : std::nullopt) {
        const auto isInName = [&](const std::string& filter) {
            return test->name.find(filter) != std::string::npos;
        };
        if (selection_.hasIsa(test->isa) && selection_.position.value_or(test->position) == test->position &&
            (selection_.filters.empty() || std::ranges::any_of(selection_.filters, isInName)) &&
            turn_++ % selection_.shards == selection_.shard) {
            return test;
        }
    }
    return std::nullopt;
}

}  // namespace glassbox::conform
