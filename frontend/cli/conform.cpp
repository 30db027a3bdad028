#include <fmt/format.h>

#include <algorithm>

#include "frontend/cli/flags.h"
#include "frontend/conform/suite.h"

namespace glassbox::cli {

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

void addIsas(std::vector<std::string>& isas, std::string_view list) {
    for (const Property& item : parseProperties(list, "")) {
        if (!item.key.empty() || std::ranges::count(conform::kIsas, item.value) == 0) {
            throw emu::InputError(fmt::format("expected {}", fmt::join(conform::kIsas, ", ")));
        }
        isas.push_back(item.value);
    }
}

}  // namespace

ExitStatus conformCommand(Arguments arguments) {
    std::vector<emu::Engine> engines = parseEngines("both");
    std::vector<std::string> isas;
    std::optional<std::string> jsonPath;
    bool wantsHelp = false;
    const std::vector<Flag> flags{
        {"--engine", "NAME", "jit, interpreter or both (the default)",
         [&](std::string_view name) { engines = parseEngines(name); }},
        {"--isa", "NAME[,NAME...]", "run and count only these instruction sets",
         [&](std::string_view list) { addIsas(isas, list); }},
        {"--json", "FILE", "also write the results here", [&](std::string_view path) { jsonPath = path; }},
        {"--help", "", "print this help", [&](std::string_view) { wantsHelp = true; }, "-h"},
    };
    const std::vector<std::string_view> paths = parseFlags(arguments, flags);
    if (wantsHelp) {
        printHelp("glassbox conform [FLAGS] PATH...", flags);
        return ExitStatus::Success;
    }
    if (paths.empty()) {
        throw emu::InputError("conform needs a case file or a folder of them");
    }
    if (engines.back() == emu::Engine::Jit && !emu::hostSupportsJit()) {
        printNotice(kNoJitNotice);
        engines = parseEngines("interpreter");
    }

    conform::Report report(printNotice);
    conform::Suite suite(engines, isas, report);
    for (const std::string_view path : paths) {
        suite.runPath(std::string(path));
    }
    if (report.isEmpty() && !report.hasErrors()) {
        printNotice(isas.empty() ? "the files hold no cases" : "the files hold no cases that --isa selects");
    }
    report.printSummary();
    if (jsonPath) {
        report.writeJson(*jsonPath);
    }
    if (report.hasErrors()) {
        return ExitStatus::BadInput;
    }
    return report.isSuccess() ? ExitStatus::Success : ExitStatus::TestsFailed;
}

}  // namespace glassbox::cli
