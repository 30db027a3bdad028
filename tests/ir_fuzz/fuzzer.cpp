// Any bytes are refused or parsed. What parses prints back the same, passes the checker after every pass, and
// runs on both engines, which must agree.
#include <algorithm>
#include <random>

#include "ir/passes/optimiser.h"
#include "ir/printer.h"
#include "ir/run/runner.h"
#include "ir/run_ahead.h"
#include "ir/text/module.h"

namespace glassbox::ir {
namespace {

void require(bool holds, const std::string& failure) {
    if (!holds) {
        throw std::logic_error(failure);
    }
}

Runner::Start startFor(const Region& region, u64 seed) {
    std::mt19937_64 random{seed};
    const auto draw = [&](Type type) {
        Bits bits;
        std::ranges::generate(bits.words, [&] { return random() % 4 == 0 ? random() % 3 - 1 : random(); });
        return bits.truncated(type.bits());
    };
    Runner::Start start{.maxSteps = 500};
    for (unsigned index = 1; index <= region.parameterCount(0); ++index) {
        start.arguments.push_back(draw(region.insts[index].type));
    }
    for (const Slot& slot : region.layout->slots) {
        start.slots.push_back(draw(slot.type));
    }
    return start;
}

// A text can lie about which slot a parameter mirrors, and the engines may run ahead by different amounts.
bool hasOneOutcome(const Region& region) {
    return !region.defersState && std::ranges::count(region.insts, Op::IsCode, &Inst::op) == 0 &&
           std::ranges::none_of(region.insts, runsAhead, &Inst::op);
}

void runEverywhere(const Region& region, u64 seed) {
    const Runner::Start start = startFor(region, seed);
    const Runner::Outcome expected = Runner{region, Runner::Engine::Interpreter}.run(start);
    const auto compare = [&](const Region& form, Runner::Engine engine) {
        const Runner::Outcome outcome = Runner{form, engine}.run(start);
        const bool ranOut = outcome.end == Runner::End::OutOfSteps || expected.end == Runner::End::OutOfSteps;
        require(outcome == expected || ranOut || !hasOneOutcome(region),
                "the engines differ on\n" + print(form));
    };
    Region optimised = region;
    Optimiser{{}, true}.run(optimised);
    compare(optimised, Runner::Engine::Interpreter);
    compare(seed % 2 == 0 ? region : optimised, Runner::Engine::Jit);
}

void fuzz(std::string_view input) {
    text::Module module;
    try {
        module = text::parse(input);
    } catch (const text::Error&) {
        return;
    }
    const std::string printed = print(module);
    require(print(text::parse(printed)) == printed, "this prints differently the second time:\n" + printed);
    try {
        runEverywhere(module.regions.front().region, std::hash<std::string_view>{}(input));
    } catch (const std::length_error&) {
        // A stated limit of an engine.
    }
}

}  // namespace
}  // namespace glassbox::ir

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    glassbox::ir::fuzz({data, size});
    return 0;
}
