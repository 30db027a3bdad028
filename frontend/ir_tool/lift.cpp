#include <fmt/format.h>

#include <algorithm>

#include "devices/boards/bare.h"
#include "emu/code/byte_lifter.h"
#include "emu/debug/text.h"
#include "emu/host/file.h"
#include "frontend/ir_tool/ir_tool.h"

namespace glassbox::ir_tool {

namespace {

constexpr const auto& kIsas = devices::BareBoard::kIsas;

// Two digits a byte, in memory order, with any spaces between bytes.
std::vector<u8> parseBytes(const std::vector<std::string_view>& words) {
    std::vector<u8> bytes;
    for (const std::string& word : emu::split(fmt::to_string(fmt::join(words, " ")), " \t\r\n")) {
        const std::optional<std::vector<u8>> more = emu::parseHexPairs(word);
        if (!more) {
            throw emu::InputError(fmt::format(
                "expected bytes in memory order, as pairs of hex digits, but found {}", emu::quote(word)));
        }
        bytes.insert(bytes.end(), more->begin(), more->end());
    }
    if (bytes.empty()) {
        throw emu::InputError("there are no bytes to lift");
    }
    return bytes;
}

}  // namespace

ExitStatus liftCommand(Arguments arguments) {
    std::string_view isa;
    std::optional<PassList> passes;
    bool showsHost = false;
    const std::vector<std::string_view> words =
        readCommandLine(arguments, "lift --isa NAME [FLAGS] HEX...",
                        {{"--isa", "NAME", "a64, a32, t32, x86-64, x86-32 or x86-16",
                          [&](std::string_view name) { isa = name; }},
                         passesFlag(passes),
                         {"--host", "", "optimise, and show the JIT's code in comments",
                          [&](std::string_view) { showsHost = true; }}});
    if (words.empty()) {
        return ExitStatus::Success;
    }
    if (std::ranges::count(kIsas, isa) == 0) {
        throw emu::InputError(
            fmt::format("--isa: expected one of {}, not {}", fmt::join(kIsas, ", "), emu::quote(isa)));
    }
    const devices::BareBoard board{.isa = isa, .load = [] {}};
    const std::unique_ptr<emu::Machine> machine = board.build({.engine = emu::Engine::Interpreter});
    if (showsHost && !emu::hostSupportsJit()) {
        throw emu::InputError("--host: the JIT needs an x86-64-v3 host");
    }
    machine->boot();
    std::vector<ir::text::NamedRegion> regions = emu::liftBytes(machine->cpu(), parseBytes(words));
    optimise(regions, passes.value_or(showsHost ? allPasses() : PassList{}));
    fmt::print("{}", emu::printRegions(regions, showsHost));
    return ExitStatus::Success;
}

}  // namespace glassbox::ir_tool
