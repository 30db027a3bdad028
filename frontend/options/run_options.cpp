// Turns the flags as given into the options of a run. The flags themselves are in run_flags.cpp.

#include "frontend/options/run_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "devices/boards/kernel_file.h"
#include "devices/gic/gic.h"
#include "frontend/base/screenshot.h"
#include "frontend/base/user_folders.h"
#include "frontend/options/audio_flags.h"
#include "frontend/options/host_needs.h"
#include "frontend/options/saved_options.h"
#include "frontend/options/usb_flags.h"

namespace glassbox::frontend {

namespace {

using devices::Board;
using emu::InputError;
using emu::quote;
using Value = std::string_view;

const devices::System* findSystem(const Board& board, Value name) {
    const auto found = std::ranges::find(board.systems, name, &devices::System::name);
    return found == board.systems.end() ? nullptr : &*found;
}

void answer(const RunRequest& request, Value system, std::span<const Flag> flags) {
    const RunRequest::Query query = request.query;
    if (query == RunRequest::Query::Help) {
        printHelp(request.face == Face::Debugger ? "glassbox debug [FLAGS]" : "glassbox run FLAGS", flags);
        fmt::print("\nFlags with one dash are QEMU's, and mean the same.\n");
        fmt::print("See docs/reference/command-line.md, in the source or under share/doc/glassbox.\n");
    } else if (query == RunRequest::Query::Version) {
        printVersion();
    } else if (query == RunRequest::Query::Devices) {
        if (request.queriedDevice.empty()) {
            printDeviceNames(request.board);
        } else {
            printDeviceProperties(std::string(request.queriedDevice));
        }
    } else if (query == RunRequest::Query::Chardevs) {
        ChardevList::printBackends();
    }
    for (const Board& board : devices::boards()) {
        if (!system.empty() && findSystem(board, system) == nullptr) {
            continue;
        }
        if (query == RunRequest::Query::Boards) {
            fmt::print("{:<12} {}\n", board.name, board.description);
        } else if (query == RunRequest::Query::Cpus &&
                   (request.board == nullptr ? board.name == board.family : request.board == &board)) {
            fmt::print("{}\n", fmt::join(board.cpuNames(), "\n"));
        }
    }
}

// Without -M, the first hint that there is decides.
const Board* inferBoard(const devices::BoardConfig& config, Value system) {
    if (!system.empty()) {
        const Board* found =
            findBoard([&](const Board& board) { return findSystem(board, system) != nullptr; });
        return found != nullptr
                   ? found
                   : throw InputError(fmt::format("no {} machine is implemented", quote(system)));
    }
    const auto knowsCpu = [&](const Board& board) {
        return board.name == board.family && hasCpu(board, config.cpu);
    };
    if (std::ranges::count_if(devices::boards(), knowsCpu) == 1) {
        return findBoard(knowsCpu);
    }
    if (config.kernel.empty()) {
        return &devices::boards().front();
    }
    const devices::KernelFile kernel(config);
    const Board* found = findBoard([&](const Board& board) {
        return std::ranges::count(board.architectures, kernel.architecture()) != 0;
    });
    if (found == nullptr) {
        kernel.file().fail(
            fmt::format("built for {}, for which no machine is implemented yet", kernel.architecture()));
    }
    return found;
}

void completeCpu(devices::BoardConfig& config, const Board& board, Value system) {
    const Value defaultCpu = board.fitSystem(config, findSystem(board, system)).defaultCpu;
    std::string& cpu = config.cpu;
    if (cpu.empty()) {
        cpu = defaultCpu;
    }
    try {
        if (!hasCpu(board, cpu)) {
            throw InputError(fmt::format("the {} machine has no such CPU", board.name));
        }
        board.checkCpu(cpu);
    } catch (const InputError& cause) {
        throw InputError(fmt::format("-cpu {}: {}", quote(cpu), cause.what()));
    }
}

// The clocks go on as they were, unless the flags say otherwise.
void adoptTime(emu::TimeOptions& time, const RunOptions& saved, const emu::ArchiveReader& source) {
    const emu::TimeOptions& before = saved.host.time;
    if (saved.config.revision < 3 && time.shift > 0U) {
        source.fail("its board is of revision 2, on which a step always takes 1 ns; leave out -icount");
    }
    if (!time.isFixed) {
        time.isFixed = before.isFixed;
        time.aligns = before.aligns;
    }
    time.shift = time.shift ? time.shift : before.shift;
    time.dateSource = time.dateSource ? time.dateSource : before.dateSource;
}

// Output goes where it went before, unless the flags say otherwise.
void adoptSaved(RunRequest& request, RunOptions saved) {
    if (request.board == saved.board) {
        lendHost(request, saved);
    }
    if (request.wantsChaos && !request.isReplay()) {
        saved.config.chaosSeed = request.config.chaosSeed;
    }
    requireSameMachine(request, saved, *request.source);
    const emu::EngineOptions engine = request.config.engine;
    request.config = saved.config;
    request.config.engine = engine;
    request.host.seed = request.host.seed ? request.host.seed : saved.host.seed;
    adoptTime(request.host.time, saved, *request.source);
    request.furtherSerials.resize(saved.config.serialPortCount - 1);
    request.networks = saved.networks;
    request.control.reboots &= saved.control.reboots;
    request.hasNoDisplay |= !saved.showsScreen;
    request.debugConsole = request.debugConsole ? request.debugConsole : saved.debugConsole;
    if (request.devices.chardevs().isEmpty() && !request.isDaemon) {
        request.virtioConsole = saved.virtioConsole;
        request.semihostingConsole = saved.semihostingConsole;
    }
    if (!saved.serial.isNull() && !request.isDaemon && !request.hasSerial && !request.hasNoGraphic &&
        request.face == Face::Plain) {
        request.serial = saved.serial;
        request.hasSerial = true;
    }
}

void resolveChardevs(RunRequest& request) {
    const ChardevList& chardevs = request.devices.chardevs();
    chardevs.resolve(request.serial);
    for (Chardev& serial : request.furtherSerials) {
        chardevs.resolve(serial);
    }
    for (Chardev& qmp : request.qmp) {
        chardevs.resolve(qmp);
    }
    for (std::optional<Chardev>* other : {&request.debugConsole, &request.monitor}) {
        if (*other) {
            chardevs.resolve(**other);
        }
    }
}

// The plain window has no serial console, so the terminal stands in for the one in QEMU's.
void completeConsole(RunRequest& request) {
    const auto isOnTerminal = [](const std::optional<Chardev>& user) { return user && user->isOnTerminal(); };
    const bool hasMonitorThere =
        isOnTerminal(request.monitor) || std::ranges::any_of(request.qmp, isOnTerminal);
    const bool isTerminalTaken = request.hasSerial || isOnTerminal(request.debugConsole) || hasMonitorThere;
    bool& hasConsole = request.config.hasSerialConsole;
    hasConsole =
        request.source ? hasConsole : request.hasNoGraphic || (!request.hasNoDisplay && !isTerminalTaken);
    if (((hasConsole && !request.isDaemon) || request.hasNoGraphic) && request.hasDefaults &&
        !request.hasSerial && !hasMonitorThere && request.face == Face::Plain) {
        request.serial = parseChardev("mon:stdio");
    }
    const bool hasOwnMonitor = (request.monitor && !request.monitor->isNull()) || !request.qmp.empty();
    const bool hasMonitor = hasOwnMonitor || request.serial.hasEscapes;
    if (request.face == Face::Plain && request.startsPaused && !request.gdb && !hasMonitor) {
        throw InputError("-S needs -s, -gdb or a monitor, since nothing else can start the machine");
    }
    if (request.face == Face::Debugger && (hasOwnMonitor || request.vnc)) {
        throw InputError(std::string{request.vnc ? "VNC" : "a monitor"} +
                         " cannot share a machine with the debugger's window; use glassbox run");
    }
}

// A stored machine goes on as it began.
void completeSemihosting(RunRequest& request) {
    devices::BoardConfig& config = request.config;
    if (config.semihostingFolder && !config.semihosting) {
        throw InputError("--semihosting-folder needs -semihosting");
    }
    if (!config.semihosting || request.source) {
        return;
    }
    const Chardev &own = request.semihostingConsole, &serial = request.serial;
    const bool isTerminalShared = serial.isOnTerminal() && (own.id.empty() || own.isOnTerminal());
    config.semihostingReadsSerial =
        isTerminalShared || (own.id.empty() ? request.face != Face::Plain : own.id == serial.id);
}

// The order of parallel CPUs is input, so a run that must repeat by itself takes turns. So does one that is
// looked at step by step, and a stored machine that is too old to take that input.
void chooseThreads(RunRequest& request) {
    devices::BoardConfig& config = request.config;
    const bool mustRepeat = request.host.seed || request.host.time.isFixed == true || config.chaosSeed;
    if (mustRepeat || request.isReplay() || request.isDebugged() || config.revision < 3 ||
        request.wantsThreads == false || request.observed.needsTurns()) {
        return;
    }
    const unsigned least = request.wantsThreads ? 2 : 1;
    config.engine.threads = std::min(config.cpuCount, std::max(emu::hostCores(), least));
}

// A debugger and the logs show code as it is lifted, which code from disk never is.
void chooseDiskCache(RunRequest& request) {
    if (request.wantsDiskCache && request.face != Face::Library && !request.isDebugged() &&
        !request.observed.mustSeeAllCode()) {
        request.config.engine.diskCacheFolder = userFolder("XDG_CACHE_HOME", ".cache");
    }
}

// A VGA that is added takes the place of the usual one.
void chooseVga(RunRequest& request) {
    const bool isPc = request.board->family == "pc";
    const auto added = std::ranges::count_if(
        request.config.devices, [](const devices::DeviceConfig& device) { return device.model().isVga; });
    if (added + (isPc && request.hasVga == true ? 1 : 0) > 1) {
        throw InputError("-device: there can be only one VGA, that of -vga included");
    }
    request.config.hasVga =
        isPc ? request.hasVga.value_or(request.hasDefaults && added == 0) : request.hasDefaults;
}

void complete(RunRequest& request, Value system) {
    devices::BoardConfig& config = request.config;
    request.source = openSource(request);
    const std::optional<RunOptions> saved =
        request.source ? std::optional{loadOptions(*request.source)} : std::nullopt;
    if (request.board == nullptr) {
        request.board = saved ? saved->board : inferBoard(config, system);
    }
    for (const auto& [board, what] : request.demands) {
        if (board != request.board->family) {
            throw InputError(fmt::format("the {} machine does not take {}", request.board->name, what));
        }
    }
    if (!saved) {
        completeCpu(config, *request.board, system);
    }
    if (request.board->family != "pc" && request.hasVga == true) {
        request.devices.addBuiltIn("VGA");
    }
    if (request.wantsUsb) {
        addBoardsUsb(*request.board, request.devices);
    }
    request.networkList.finish(request, request.devices, request.hasDefaults && !saved);
    if (saved) {
        request.drives.keepUnclaimed();
    }
    request.devices.finish(request, request.drives);
    resolveChardevs(request);
    config.serialPortCount = 1 + request.furtherSerials.size();
    checkSoundDevices(request);
    chooseVga(request);
    if (request.board->family == "virt" && !request.hasGicVersion &&
        config.cpuCount > devices::Gic::kMostCpusOfV2) {
        config.gicVersion = 3;
    }
    config.hasIts = !saved && request.wantsIts && config.gicVersion == 3;
    if (request.wantsChaos && !request.host.seed) {
        throw InputError("--chaos needs -seed, by which it chooses the turns");
    }
    config.chaosSeed = request.wantsChaos ? request.host.seed : std::nullopt;
    if (saved) {
        adoptSaved(request, *saved);
    }
    if (request.face == Face::Library) {
        request.host.time.isFixed = true;
    }
    for (devices::DriveConfig& drive : config.drives) {
        drive.disk.backingRules.allowed = request.allowedBackings;
    }
    if (!request.screenshot.empty() && !isImageName(request.screenshot)) {
        throw InputError("--screenshot: the name must end in .png or .ppm");
    }
    if (config.kernel.empty() && config.dumpDtb.empty() && !(config.initrd + config.commandLine).empty()) {
        throw InputError("-initrd or -append needs -kernel");
    }
    if (config.ramBytes > request.board->maxRamBytes) {
        throw InputError(fmt::format("-m: the {} machine takes at most {}G", request.board->name,
                                     request.board->maxRamBytes >> 30));
    }
    if (request.observed.needsInterpreter()) {
        config.engine.engine = emu::Engine::Interpreter;
        request.wantsThreads = false;  // Nothing is told of the blocks that run apart.
    }
    config.engine.checks.maintenance = request.wantsWarnings && request.face != Face::Library;
    request.showsScreen = !request.hasNoGraphic && !request.hasNoDisplay;
    completeConsole(request);
    completeSemihosting(request);
    chooseThreads(request);
    chooseDiskCache(request);
}

}  // namespace

std::optional<RunOptions> parseRunOptions(Arguments arguments, std::string_view system, Face face) {
    RunRequest request;
    request.face = face;
    const std::vector<Flag> flags = runFlags(request);
    if (arguments.empty()) {
        throw InputError("nothing to boot: give -kernel, -drive or -cdrom; see --help");
    }
    for (const Value image : parseFlags(arguments, flags)) {  // As in QEMU, it stands for -hda.
        request.drives.add(image, {}, 0);
    }
    if (request.query != RunRequest::Query::None) {
        answer(request, system, flags);
        return std::nullopt;
    }
    complete(request, system);
    return request;
}

}  // namespace glassbox::frontend
