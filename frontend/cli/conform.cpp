#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "frontend/base/flags.h"
#include "frontend/base/property_list.h"
#include "frontend/cli/subcommands.h"
#include "frontend/conform/debug.h"
#include "frontend/conform/suite.h"

namespace glassbox::frontend {

namespace {

std::vector<emu::Engine> parseEngines(std::string_view name) {
    if (name == "both") {
        return {emu::Engine::Interpreter, emu::Engine::Jit};
    }
    if (name != "jit" && name != "interpreter") {
        throw emu::InputError("expected jit, interpreter or both");
    }
    return {name == "jit" ? emu::Engine::Jit : emu::Engine::Interpreter};
}

std::vector<emu::Tier> parseTiers(std::string_view name) {
    std::vector<emu::Tier> tiers;
    std::vector<std::string_view> names;
    for (unsigned index = 0; index < emu::kTiers.size(); ++index) {
        names.push_back(emu::kTiers[index].name);
        if (name == names.back() || name == "all") {
            tiers.push_back(static_cast<emu::Tier>(index));
        }
    }
    if (tiers.empty()) {
        throw emu::InputError(fmt::format("expected {} or all", fmt::join(names, ", ")));
    }
    return tiers;
}

void addIsas(std::vector<std::string>& isas, std::string_view list) {
    for (const Property& item : parseProperties(list, "")) {
        if (!item.key.empty() || std::ranges::count(conform::kIsas, item.value) == 0) {
            throw emu::InputError(fmt::format("expected {}", fmt::join(conform::kIsas, ", ")));
        }
        isas.push_back(item.value);
    }
}

void parseShard(conform::Selection& selection, std::string_view text) {
    const std::size_t slash = text.find('/');
    const u64 shard = slash == std::string_view::npos ? 0 : parseCount(text.substr(0, slash));
    if (shard == 0 || shard > parseCount(text.substr(slash + 1))) {
        throw emu::InputError("expected K/N, with K from 1 to N");
    }
    selection.shard = shard - 1;
    selection.shards = parseCount(text.substr(slash + 1));
}

unsigned parseJobs(std::string_view text) {
    const u64 jobs = parseCount(text);
    if (jobs == 0 || jobs > CPU_SETSIZE) {
        throw emu::InputError(fmt::format("expected a number from 1 to {}", CPU_SETSIZE));
    }
    return jobs;
}

unsigned availableCores() {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

// As for make, the number may follow -j directly.
std::vector<std::string_view> splitJobCounts(Arguments arguments) {
    std::vector<std::string_view> words;
    for (const std::string_view word : arguments) {
        const bool isJoined =
            word.size() > 2 && word.starts_with("-j") && std::isdigit(static_cast<u8>(word[2])) != 0;
        words.push_back(isJoined ? word.substr(0, 2) : word);
        if (isJoined) {
            words.push_back(word.substr(2));
        }
    }
    return words;
}

struct ReportFlag {
    decltype(&conform::makeJsonReport) make;
    std::optional<std::string> path;
};

std::vector<std::unique_ptr<conform::ReportFile>> createReports(std::span<const ReportFlag> flags,
                                                                std::span<const conform::FoundFile> inputs) {
    std::vector<std::unique_ptr<conform::ReportFile>> reports;
    for (const ReportFlag& flag : flags) {
        if (!flag.path) {
            continue;
        }
        for (const conform::FoundFile& input : inputs) {
            if (std::error_code error; std::filesystem::equivalent(input.path, *flag.path, error)) {
                throw emu::InputError(
                    fmt::format("a report would overwrite the test file {}", emu::quote(input.path)));
            }
        }
        reports.push_back(flag.make(*flag.path));
    }
    return reports;
}

ExitStatus runAndReport(std::span<const std::string_view> paths, const conform::RunOptions& options,
                        std::span<const ReportFlag> reportFlags) {
    std::vector<conform::FoundFile> files;
    std::vector<std::string> errors;
    for (const std::string_view path : paths) {
        try {
            std::ranges::move(conform::findFiles(std::string{path}), std::back_inserter(files));
        } catch (const emu::InputError& error) {
            errors.emplace_back(error.what());
        }
    }
    conform::Report report(printNotice, createReports(reportFlags, files));
    for (const std::string& error : errors) {
        report.error(error);
    }
    conform::runSuite(files, options, report);

    const conform::Summary& summary = report.summary();
    if (summary.counts.total() == 0 && summary.errors.empty()) {
        const conform::Selection& selection = options.selection;
        const bool isNarrowed = !selection.filters.empty() || selection.position || selection.shards > 1;
        printNotice(fmt::format(
            "the files hold no cases{}",
            isNarrowed ? " that the flags select" : (selection.isas.empty() ? "" : " that --isa selects")));
    }
    report.finish();
    if (!summary.errors.empty()) {
        return ExitStatus::BadInput;
    }
    return summary.counts.passed != 0 && summary.counts.failed == 0 ? ExitStatus::Success
                                                                    : ExitStatus::TestsFailed;
}

}  // namespace

ExitStatus conformCommand(Arguments arguments) {
    conform::RunOptions options{
        .engines = parseEngines("both"), .jobs = availableCores(), .program = program_invocation_name};
    conform::Selection& selection = options.selection;
    std::array<ReportFlag, 3> reports{
        {{conform::makeJsonReport}, {conform::makeJunitReport}, {conform::makeHtmlReport}}};
    const auto pathOf = [](ReportFlag& report) {
        return [&report](std::string_view path) { report.path = path; };
    };
    bool wantsDebugger = false;
    bool wantsHelp = false;
    const std::vector<Flag> flags{
        {"--engine", "NAME", "jit, interpreter or both (the default)",
         [&](std::string_view name) { options.engines = parseEngines(name); }},
        {"--tier", "NAME", "the JIT's tier: warm (the default), merged, hot or all",
         [&](std::string_view name) { options.tiers = parseTiers(name); }},
        {"--step", "", "give the engines one step at a time, as a debugger does",
         [&](std::string_view) { options.steps = true; }},
        {"--isa", "NAME[,NAME...]",
         "run and count only these instruction sets; TestFloat runs on the one given",
         [&](std::string_view list) { addIsas(selection.isas, list); }},
        {"--filter", "TEXT", "only the tests whose name holds this text",
         [&](std::string_view text) { selection.filters.emplace_back(text); }},
        {"--test", "N", "only the test on this line, or with this index in SingleStepTests",
         [&](std::string_view number) { selection.position = parseCount(number); }},
        {"--shard", "K/N", "only part K of N equal parts, counting from 1",
         [&](std::string_view text) { parseShard(selection, text); }},
        {"--jobs", "N", "threads; the default is one for each core",
         [&](std::string_view count) { options.jobs = parseJobs(count); }, "-j"},
        {"--json", "FILE", "also write the results here", pathOf(reports[0])},
        {"--junit", "FILE", "write them as JUnit XML", pathOf(reports[1])},
        {"--html", "FILE", "write them as a page, with a pass map by opcode", pathOf(reports[2])},
        {"--debug", "", "open the one selected test in the debugger",
         [&](std::string_view) { wantsDebugger = true; }},
        {"--help", "", "print this help", [&](std::string_view) { wantsHelp = true; }, "-h"},
    };
    const std::vector<std::string_view> paths = parseFlags(splitJobCounts(arguments), flags);
    if (wantsHelp) {
        printHelp("glassbox conform [FLAGS] PATH...", flags);
        return ExitStatus::Success;
    }
    if (paths.empty()) {
        throw emu::InputError("conform needs a case file or a folder of them");
    }
    if (options.engines.back() == emu::Engine::Jit && !emu::hostSupportsJit()) {
        printNotice(kNoJitNotice);
        options.engines = parseEngines("interpreter");
    }
    if (wantsDebugger) {
        std::vector<conform::FoundFile> files;
        for (const std::string_view path : paths) {
            std::ranges::move(conform::findFiles(std::string{path}), std::back_inserter(files));
        }
        conform::debugTest(files, options);
        return ExitStatus::Success;
    }
    return runAndReport(paths, options, reports);
}

}  // namespace glassbox::frontend
