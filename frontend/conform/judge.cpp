#include "frontend/conform/judge.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/conform/assembler.h"

namespace glassbox::conform {

namespace {

// As one word for a shell, on one line.
std::string shellWord(std::string_view text) {
    const auto isPlain = [](u8 letter) {
        return std::isalnum(letter) != 0 || std::string_view{"_-+./"}.find(letter) != std::string_view::npos;
    };
    if (std::ranges::all_of(text, isPlain)) {
        return std::string{text};
    }
    std::string word = "'";
    for (const char letter : text) {
        if (std::iscntrl(static_cast<u8>(letter)) != 0) {
            word += fmt::format(R"('$'\x{:02x}'')", letter);
        } else {
            word += letter == '\'' ? R"('\'')" : std::string{letter};
        }
    }
    return word + "'";
}

}  // namespace

std::vector<Subject> RunOptions::subjects() const {
    std::vector<Subject> all;
    for (const emu::Engine engine : engines) {
        if (engine == emu::Engine::Interpreter) {
            all.push_back({engine});
            continue;
        }
        for (const emu::Tier tier : tiers) {
            all.push_back({engine, tier});
        }
    }
    return all;
}

Runner& Judge::runnerFor(const Test& test, Subject subject) {
    return runners_
        .try_emplace({test.isa, test.wrapsAtMegabyte, test.isPrivileged, subject}, test, subject,
                     options_.steps)
        .first->second;
}

std::string Judge::commandFor(const Test& test, const TestFile& file, std::string_view path) const {
    std::string flags;
    if (options_.engines.size() == 1) {
        flags += " --engine " + Subject{options_.engines.front()}.name();
    }
    if (options_.tiers.back() != emu::Tier::Warm) {
        flags += fmt::format(" --tier {}",
                             options_.tiers.size() == 1 ? emu::rulesOf(options_.tiers.back()).name : "all");
    }
    if (options_.steps) {
        flags += " --step";
    }
    if (file.dependsOnIsa()) {
        flags += " --isa " + test.isa;
    }
    return fmt::format("{} conform{} --test {} {}", shellWord(options_.program), flags, test.position,
                       shellWord(path));
}

Result Judge::judge(Test test, const TestFile& file, std::string_view path) {
    Result result{path,         file.unit(), test.position, std::move(test.name), std::move(test.opcode),
                  test.skipRule};
    if (result.isSkipped()) {
        return result;
    }
    try {
        if (test.needsAssembling()) {
            assemble(test);
        }
        for (const Subject subject : subjects_) {
            for (const std::string& problem : runnerFor(test, subject).run(test)) {
                result.problems.push_back(fmt::format("{}: {}", subject.name(), problem));
            }
        }
    } catch (const emu::InputError& cause) {
        file.failAt(test, cause.what());
    }
    if (result.isFailed()) {
        result.assembly = test.assembly;
        result.disassembly = runnerFor(test, subjects_.front()).disassemble(test);
        result.command = commandFor(test, file, path);
    }
    return result;
}

}  // namespace glassbox::conform
