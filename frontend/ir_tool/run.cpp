#include <fmt/format.h>

#include <algorithm>

#include "emu/code/executor.h"
#include "emu/host/file.h"
#include "frontend/base/property_list.h"
#include "frontend/ir_tool/ir_tool.h"
#include "ir/printer.h"
#include "ir/run/runner.h"
#include "ir/run/sparse_memory.h"

namespace glassbox::ir_tool {

namespace {

using ir::Runner;

struct Request {
    Runner::Engine engine = Runner::Engine::Jit;
    std::optional<PassList> passes;
    std::vector<frontend::Property> settings;
    Runner::Start start;
    bool printsState = false;
};

std::vector<frontend::Flag> flagsFor(Request& request) {
    return {
        {"--engine", "NAME", "jit (the default) or interpreter",
         [&](std::string_view name) {
             if (name != "jit" && name != "interpreter") {
                 throw emu::InputError("expected jit or interpreter");
             }
             request.engine = name == "jit" ? Runner::Engine::Jit : Runner::Engine::Interpreter;
         }},
        passesFlag(request.passes),
        {"--set", "SLOT=HEX[,...]", "start with these bits in a slot, not zeros",
         [&](std::string_view list) {
             std::ranges::copy(frontend::parseProperties(list, ""), std::back_inserter(request.settings));
         }},
        {"--state", "", "print the slots after the results",
         [&](std::string_view) { request.printsState = true; }},
        {"--max-steps", "N", "give up after so many steps; the default is a billion",
         [&](std::string_view count) {
             constexpr u64 kEndless = u64{1} << 60;
             request.start.maxSteps = static_cast<i64>(std::min(frontend::parseCount(count), kEndless));
         }},
    };
}

ir::Bits bitsFor(std::string_view name, ir::Type type, std::string_view digits) {
    const std::optional<ir::Bits> bits = ir::text::parseHexadecimal(digits);
    if (!bits || *bits != bits->truncated(type.bits())) {
        throw emu::InputError(fmt::format("{} is of type {}, so it takes hex of at most {} bits, not {}",
                                          name, type.name(), type.bits(), emu::quote(digits)));
    }
    return *bits;
}

std::vector<ir::Bits> argumentsFor(const ir::text::NamedRegion& named, Arguments words) {
    const unsigned count = named.region.parameterCount(0);
    if (words.size() != count) {
        throw emu::InputError(fmt::format("region {} takes {} argument{}, not {}", named.names.region, count,
                                          count == 1 ? "" : "s", words.size()));
    }
    std::vector<ir::Bits> arguments;
    for (ir::Value parameter{1}; const std::string_view word : words) {
        arguments.push_back(bitsFor(named.names.of(parameter), named.region[parameter].type, word));
        ++parameter.index;
    }
    return arguments;
}

std::vector<ir::Bits> slotsFor(const ir::StateLayout& layout,
                               const std::vector<frontend::Property>& settings) {
    std::vector<ir::Bits> slots(layout.slots.size());
    for (const frontend::Property& setting : settings) {
        const auto slot = std::ranges::find(layout.slots, setting.key, &ir::Slot::name);
        if (slot == layout.slots.end()) {
            throw emu::InputError(fmt::format("--set: {} does not give a value to a slot of the text",
                                              emu::quote(setting.text())));
        }
        slots[slot - layout.slots.begin()] = bitsFor(slot->name, slot->type, setting.value);
    }
    return slots;
}

// Empty if the region came to its end.
std::string failureOf(const Runner::Outcome& outcome) {
    const auto value = [&](unsigned index) { return ir::hexadecimal(outcome.values[index]); };
    switch (outcome.end) {
        case Runner::End::Trapped:
            return fmt::format("a trap with code {} and detail {}", value(0), value(1));
        case Runner::End::Misaligned: return fmt::format("a misaligned access to {}", value(0));
        case Runner::End::OutOfMemory:
            return fmt::format("an access to {}, after {} other pages", value(0),
                               ir::SparseMemory::kMaxPages);
        case Runner::End::CalledHelper: return "a call of a helper, which has no body outside a machine";
        case Runner::End::OutOfSteps: return "the limit of --max-steps";
        default: return {};
    }
}

}  // namespace

ExitStatus runCommand(Arguments arguments) {
    Request request;
    const std::vector<std::string_view> words =
        readCommandLine(arguments, "run [FLAGS] FILE [HEX...]", flagsFor(request));
    if (words.empty()) {
        return ExitStatus::Success;
    }
    ir::text::Module module = readModule(words[0]);
    ir::text::NamedRegion& first = module.regions.front();
    request.start.arguments = argumentsFor(first, Arguments{words}.subspan(1));
    request.start.slots = slotsFor(*module.layout, request.settings);
    if (request.engine == Runner::Engine::Jit && !emu::hostSupportsJit()) {
        frontend::printNotice(frontend::kNoJitNotice);
        request.engine = Runner::Engine::Interpreter;
    }
    optimise({&first, 1},
             request.passes.value_or(request.engine == Runner::Engine::Jit ? allPasses() : PassList{}));

    const Runner::Outcome outcome = Runner{first.region, request.engine}.run(request.start);
    if (const std::string failure = failureOf(outcome); !failure.empty()) {
        frontend::printNotice(fmt::format("region {} was stopped by {}", first.names.region, failure));
        return ExitStatus::GuestCrashed;
    }
    for (const ir::Bits& value : outcome.values) {
        fmt::print("{}{}\n", outcome.end == Runner::End::Exited ? "exit " : "", ir::hexadecimal(value));
    }
    for (std::size_t slot = 0; request.printsState && slot < outcome.slots.size(); ++slot) {
        fmt::print("{}={}\n", module.layout->slots[slot].name, ir::hexadecimal(outcome.slots[slot]));
    }
    return ExitStatus::Success;
}

}  // namespace glassbox::ir_tool
