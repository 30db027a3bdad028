#include "frontend/conform/judge.h"

#include <fmt/core.h>

#include <algorithm>

namespace glassbox::conform {

namespace {

const char* nameOf(emu::Engine engine) { return engine == emu::Engine::Jit ? "jit" : "interpreter"; }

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

Runner& Judge::runnerFor(const Test& test, emu::Engine engine) {
    return runners_.try_emplace({test.isa, test.wrapsAtMegabyte, engine}, test, engine, options_.steps)
        .first->second;
}

std::string Judge::commandFor(const Test& test, const TestFile& file, std::string_view path) const {
    return fmt::format(
        "{} conform{}{}{} --test {} {}", shellWord(options_.program),
        options_.engines.size() == 1 ? fmt::format(" --engine {}", nameOf(options_.engines.front())) : "",
        options_.steps ? " --step" : "", file.dependsOnIsa() ? " --isa " + test.isa : "", test.position,
        shellWord(path));
}

Result Judge::judge(Test test, const TestFile& file, std::string_view path) {
    Result result{path,         file.unit(), test.position, std::move(test.name), std::move(test.opcode),
                  test.skipRule};
    if (result.isSkipped()) {
        return result;
    }
    try {
        for (const emu::Engine engine : options_.engines) {
            for (const std::string& problem : runnerFor(test, engine).run(test)) {
                result.problems.push_back(fmt::format("{}: {}", nameOf(engine), problem));
            }
        }
    } catch (const emu::InputError& cause) {
        file.failAt(test, cause.what());
    }
    if (result.isFailed()) {
        result.assembly = test.assembly;
        result.disassembly = runnerFor(test, options_.engines.front()).disassemble(test);
        result.command = commandFor(test, file, path);
    }
    return result;
}

}  // namespace glassbox::conform
