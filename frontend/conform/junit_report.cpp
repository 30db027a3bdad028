#include <fmt/core.h>

#include <cstdio>
#include <system_error>
#include <utility>

#include "frontend/conform/markup.h"
#include "frontend/conform/report.h"

namespace glassbox::conform {
namespace {

std::string attributes(const Counts& counts, u64 errors) {
    return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", counts.total() + errors,
                       counts.failed, errors, counts.skipped);
}

// Each file is a test suite. Counts come before what they count, so the suites wait in a temporary file.
class JunitReport final : public ReportFile {
public:
    explicit JunitReport(const std::string& path) : file_("--junit file", path, emu::File::Mode::Create) {
        if (!spool_) {
            throw std::system_error(errno, std::generic_category(), "temporary file for --junit");
        }
    }

    void add(const Result& result) override {
        if (result.file != suite_) {
            closeSuite();
            suite_ = result.file;
        }
        counts_.add(result);
        cases_ += fmt::format(R"x(<testcase classname="{}" name="{} ({} {})")x", escapeMarkup(suite_),
                              escapeMarkup(result.name), result.unit, result.position);
        if (result.isFailed()) {
            cases_ += fmt::format("><failure message=\"{}\">{}</failure></testcase>\n",
                                  escapeMarkup(result.problems.front()), escapeMarkup(result.details()));
        } else if (result.isSkipped()) {
            cases_ += fmt::format("><skipped message=\"{}\"/></testcase>\n", escapeMarkup(result.skipRule));
        } else {
            cases_ += "/>\n";
        }
    }

    void finish(const Summary& summary) override {
        closeSuite();
        suite_ = "bad input";
        for (const std::string& error : summary.errors) {
            cases_ +=
                fmt::format("<testcase classname=\"{0}\" name=\"{1}\"><error message=\"{1}\"/></testcase>\n",
                            suite_, escapeMarkup(error));
        }
        closeSuite(summary.errors.size());

        writeText(
            file_,
            fmt::format(
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"glassbox conform\" {}>\n",
                attributes(summary.counts, summary.errors.size())));
        if (std::fseek(spool_.get(), 0, SEEK_SET) != 0) {
            throw std::system_error(errno, std::generic_category(), "temporary file for --junit");
        }
        std::vector<u8> block(1 << 16);
        while (const std::size_t bytes = std::fread(block.data(), 1, block.size(), spool_.get())) {
            file_.write(std::span{block}.first(bytes));
        }
        writeText(file_, "</testsuites>\n");
    }

private:
    void closeSuite(u64 errors = 0) {
        if (!cases_.empty()) {
            fmt::print(spool_.get(), "<testsuite name=\"{}\" {}>\n{}</testsuite>\n", escapeMarkup(suite_),
                       attributes(std::exchange(counts_, {}), errors), std::exchange(cases_, {}));
        }
    }

    emu::File file_;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> spool_{std::tmpfile(), std::fclose};
    std::string suite_, cases_;
    Counts counts_;
};

}  // namespace

std::unique_ptr<ReportFile> makeJunitReport(const std::string& path) {
    return std::make_unique<JunitReport>(path);
}

}  // namespace glassbox::conform
