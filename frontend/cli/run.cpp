#include <fmt/core.h>

#include "devices/bytes.h"
#include "emu/digest.h"
#include "emu/host/file.h"
#include "emu/host/host.h"
#include "frontend/cli/run_options.h"

namespace glassbox::cli {

namespace {

using Ending = emu::Machine::Ending;

void printStats(emu::Machine& machine) {
    const emu::ExecutionStats& stats = machine.executor().stats();
    const std::initializer_list<std::pair<std::string_view, u64>> rows{
        {"steps", machine.steps()},
        {"virtual time (ms)", machine.clock().now() / std::chrono::milliseconds{1}},
        {"interpreted steps", stats.interpretedSteps},
        {"generated steps", stats.generatedSteps},
        {"entries into generated code", stats.generatedEntries},
        {"replays", stats.replays},
        {"exceptions", stats.exceptions},
        {"interrupts", stats.interrupts},
        {"blocks lifted", stats.blocksLifted},
        {"regions compiled", stats.regionsCompiled},
        {"instructions compiled", stats.instructionsCompiled},
        {"host code bytes", stats.hostCodeBytes},
        {"compile time (ms)", stats.compileNanoseconds / 1'000'000},
        {"code invalidations", stats.codeInvalidations},
        {"cache recycles", stats.cacheRecycles},
        {"page walks", stats.pageWalks},
        {"device accesses", stats.deviceAccesses},
    };
    for (const auto& [name, value] : rows) {
        fmt::print(stderr, "stats: {:<28}{:>14}\n", name, value);
    }
}

void printDigest(emu::Machine& machine) {
    emu::Digest digest;
    machine.visitState(digest);
    fmt::print(stderr, "digest: steps={} state={}\n", machine.steps(), digest.hex());
}

void saveAsPpm(const emu::Frame& frame, const emu::File& file) {
    devices::Bytes image = devices::Bytes{}.text(fmt::format("P6\n{} {}\n255\n", frame.width, frame.height));
    for (const u32 pixel : frame.pixels) {
        image.be(3, pixel);
    }
    file.write(image);
}

ExitStatus conclude(const emu::Machine& machine, Ending ending) {
    switch (ending) {
        case Ending::Exit: return static_cast<ExitStatus>(machine.exitStatus());
        case Ending::Crash:
            printNotice("the guest crashed: " + machine.crashCause());
            return ExitStatus::GuestCrashed;
        case Ending::ExceptionLoop:
            printNotice("the guest crashed: its exception handler faults at its first instruction");
            return ExitStatus::GuestCrashed;
        case Ending::Halted: printNotice("the guest has halted for good, short of --stop-after"); break;
        case Ending::Quit: printNotice("terminated by Ctrl-A x"); break;
        default: break;
    }
    return ExitStatus::Success;
}

}  // namespace

ExitStatus runCommand(Arguments arguments, std::string_view system) {
    std::optional<RunOptions> options = parseRunOptions(arguments, system);
    if (!options) {
        return ExitStatus::Success;
    }
    const bool lacksJit = options->config.engine.engine == emu::Engine::Jit && !emu::hostSupportsJit();
    if (lacksJit) {
        options->config.engine.engine = emu::Engine::Interpreter;
    }
    const std::unique_ptr<emu::CharStream> serial = emu::openStream("serial file", options->serial);
    emu::Host host(*serial, options->seed);
    std::unique_ptr<emu::CharStream> debugConsole;
    if (const auto& spec = options->debugConsole; spec && spec->isStdio() && options->serial.isStdio()) {
        options->config.debugConsole = serial.get();
    } else if (spec) {
        debugConsole = emu::openStream("debugcon file", *spec);
        host.addOutput(*debugConsole);
        options->config.debugConsole = debugConsole.get();
    }
    std::optional<emu::File> screenshot;
    if (!options->screenshot.empty()) {
        screenshot.emplace("screenshot", options->screenshot, emu::File::Mode::Create);
    }
    const std::unique_ptr<emu::Machine> machine = options->board->build(options->config, *serial);
    if (options->logsGuestErrors) {
        machine->guestLog().listen(
            [](std::string_view message) { printNotice(fmt::format("guest error: {}", message)); });
    }
    host.supplyBoot(machine->inputs());
    machine->boot();
    if (!options->config.dumpDtb.empty()) {
        return ExitStatus::Success;
    }
    if (lacksJit) {
        printNotice(kNoJitNotice);  // Only now, so that bad input still gets one line.
    }

    Ending ending = machine->run(host, options->stepLimit);
    while ((ending == Ending::Reset || ending == Ending::Crash) && options->reboots) {
        host.flush();
        host.supplyBoot(machine->inputs());
        machine->boot();
        ending = machine->run(host, options->stepLimit);
    }
    host.flush();

    const ExitStatus status = conclude(*machine, ending);
    if (screenshot) {
        saveAsPpm(machine->display()->render(), *screenshot);
    }
    if (options->printsStats) {
        printStats(*machine);
    }
    if (options->printsDigest) {
        printDigest(*machine);
    }
    return status;
}

}  // namespace glassbox::cli
