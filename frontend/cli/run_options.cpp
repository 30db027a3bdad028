#include "frontend/cli/run_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "devices/boards/kernel_file.h"
#include "frontend/cli/flags.h"

namespace glassbox::cli {

namespace {

using devices::Board;
using emu::InputError;
using emu::quote;
using Value = std::string_view;

// The flags as given, before defaults that depend on other flags are filled in.
struct Request : RunOptions {
    enum class Query : u8 { None, Help, Version, Boards, Cpus };
    Query query = Query::None;
    bool hasSerial = false;
    bool hasNoGraphic = false;
    bool hasNoDisplay = false;
};

const Board* findBoard(auto matches) {
    const auto found = std::ranges::find_if(devices::boards(), matches);
    return found == devices::boards().end() ? nullptr : &*found;
}

bool hasCpu(const Board& board, Value name) { return std::ranges::count(board.cpuNames(), name) != 0; }

bool asksForList(Value value) { return value == "help" || value == "?"; }

void setMachine(Request& request, Value text) {
    // Properties that say what is true anyway.
    constexpr std::array<Value, 6> kDefaults{"gic-version=2", "secure=off", "virtualization=off",
                                             "accel=tcg",     "usb=off",    "mte=off"};
    for (const Property& property : parseProperties(text, "type")) {
        const std::string setting = property.key + "=" + property.value;
        if (property.key == "type" && asksForList(property.value)) {
            request.query = Request::Query::Boards;
        } else if (property.key == "type") {
            request.board = findBoard([&](const Board& board) { return board.name == property.value; });
            if (request.board == nullptr) {
                throw InputError("no such machine is implemented; see -M help");
            }
        } else if (property.key == "dumpdtb") {
            request.config.dumpDtb = property.value;
        } else if (std::ranges::count(kDefaults, setting) == 0) {
            throw InputError(fmt::format("the property {} is not supported", quote(setting)));
        }
    }
}

void setCpu(Request& request, Value name) {
    if (asksForList(name)) {
        request.query = Request::Query::Cpus;
    } else if (findBoard([&](const Board& board) { return hasCpu(board, name); }) != nullptr) {
        request.config.cpu = name;
    } else {
        throw InputError(name.find(',') != Value::npos ? "CPU properties are not supported"
                                                       : "no such CPU is implemented; see -cpu help");
    }
}

void setMemory(Request& request, Value text) {
    constexpr u64 kRoundingMask = lowMask(13);  // As in QEMU.
    for (const Property& property : parseProperties(text, "size")) {
        if (property.key != "size") {
            throw InputError(fmt::format("the property {} is not supported", quote(property.key)));
        }
        request.config.ramBytes = (parseSize(property.value) + kRoundingMask) & ~kRoundingMask;
    }
}

void setSerial(Request& request, Value text) {
    using Kind = emu::StreamSpec::Kind;
    constexpr Value kFilePrefix = "file:";
    if (std::exchange(request.hasSerial, true)) {
        throw InputError("there is only one serial port");
    }
    if (text == "stdio") {
        request.serial = {Kind::Stdio};
    } else if (text == "mon:stdio") {
        request.serial = {Kind::StdioWithEscapes};
    } else if (text.starts_with(kFilePrefix)) {
        request.serial = {Kind::File, std::string(text.substr(kFilePrefix.size()))};
    } else if (text != "null" && text != "none") {
        throw InputError("expected stdio, mon:stdio, file:PATH, null or none");
    }
}

void setEngine(Request& request, Value name) {
    if (name != "jit" && name != "interpreter") {
        throw InputError("expected jit or interpreter");
    }
    request.config.engine.engine = name == "jit" ? emu::Engine::Jit : emu::Engine::Interpreter;
}

void requireValue(Value value, Value supported) {
    if (value != supported) {
        throw InputError(fmt::format("only {} is supported", supported));
    }
}

std::vector<Flag> flagTable(Request& r) {
    const auto with = [&r](void (*set)(Request&, Value)) {
        return [&r, set](Value value) { set(r, value); };
    };
    const auto store = [](std::string& field) { return [&field](Value value) { field = value; }; };
    const auto assign = [](auto& field, auto constant) {
        return [&field, constant](Value) { field = constant; };
    };
    const auto only = [](Value supported) {
        return [supported](Value value) { requireValue(value, supported); };
    };
    return {
        {"-M", "NAME", "the machine, or help; NAME,dumpdtb=FILE saves the device tree", with(setMachine),
         "-machine"},
        {"-cpu", "NAME", "the CPU model, or help", with(setCpu)},
        {"-m", "SIZE", "RAM, such as 512 (MiB) or 1G; 128 by default", with(setMemory)},
        {"-smp", "1", "one CPU", only("1")},
        {"-kernel", "FILE", "a Linux Image or Image.gz, or an ELF executable", store(r.config.kernel)},
        {"-initrd", "FILE", "the initial RAM disk", store(r.config.initrd)},
        {"-append", "TEXT", "the kernel's command line", store(r.config.commandLine)},
        {"-dtb", "FILE", "a device tree to use instead of the generated one", store(r.config.dtb)},
        {"-nographic", "", "put the serial port on this terminal; Ctrl-A x exits",
         assign(r.hasNoGraphic, true)},
        {"-serial", "TARGET", "stdio, mon:stdio, file:PATH, null or none", with(setSerial)},
        {"-display", "none", "no window",
         [&r](Value value) {
             requireValue(value, "none");
             r.hasNoDisplay = true;
         }},
        {"-monitor", "none", "no monitor", only("none")},
        {"-nic", "none", "no network", only("none"), "-net"},
        {"-no-reboot", "", "exit when the guest asks for a reset", assign(r.reboots, false)},
        {"-seed", "N", "fix all entropy and the date", [&r](Value value) { r.seed = parseCount(value); }},
        {"--engine", "NAME", "jit (the default) or interpreter", with(setEngine)},
        {"--stop-after", "N", "exit after N steps", [&r](Value value) { r.stepLimit = parseCount(value); }},
        {"--digest", "", "print a hash of the machine's state at exit", assign(r.printsDigest, true)},
        {"--stats", "", "print the engines' counters at exit", assign(r.printsStats, true)},
        {"--help", "", "print this help", assign(r.query, Request::Query::Help), "-h"},
        {"--version", "", "print the version", assign(r.query, Request::Query::Version)},
    };
}

void answer(Request::Query query, std::span<const Flag> flags) {
    if (query == Request::Query::Help) {
        printHelp("glassbox run FLAGS", flags);
    } else if (query == Request::Query::Version) {
        printVersion();
    }
    for (const Board& board : devices::boards()) {
        if (query == Request::Query::Boards) {
            fmt::print("{:<12} {}\n", board.name, board.description);
        } else if (query == Request::Query::Cpus) {
            fmt::print("{}\n", fmt::join(board.cpuNames(), "\n"));
        }
    }
}

// Without -M, the first hint that there is decides.
const Board* inferBoard(const devices::BoardConfig& config, Value system) {
    if (!system.empty()) {
        const Board* found = findBoard([&](const Board& board) { return board.programSuffix == system; });
        return found != nullptr
                   ? found
                   : throw InputError(fmt::format("no {} machine is implemented", quote(system)));
    }
    if (!config.cpu.empty()) {
        return findBoard([&](const Board& board) { return hasCpu(board, config.cpu); });
    }
    if (config.kernel.empty()) {
        throw InputError(
            "with no -M, -cpu or -kernel the machine is an x86-64 PC, which is not implemented yet; "
            "try -M virt -kernel FILE");
    }
    const devices::KernelFile kernel(config.kernel);
    const Board* found =
        findBoard([&](const Board& board) { return board.architecture == kernel.architecture(); });
    if (found == nullptr) {
        kernel.file().fail(
            fmt::format("built for {}, for which no machine is implemented yet", kernel.architecture()));
    }
    return found;
}

void complete(Request& request, Value system) {
    devices::BoardConfig& config = request.config;
    if (request.board == nullptr) {
        request.board = inferBoard(config, system);
    }
    if (config.cpu.empty()) {
        config.cpu = request.board->defaultCpu;
    }
    if (config.ramBytes > request.board->maxRamBytes) {
        throw InputError(fmt::format("-m: the {} machine takes at most {}G", request.board->name,
                                     request.board->maxRamBytes >> 30));
    }
    // There is no window, so the terminal also stands in for the one that QEMU would open.
    if (!request.hasSerial && (request.hasNoGraphic || !request.hasNoDisplay)) {
        request.serial = {emu::StreamSpec::Kind::StdioWithEscapes};
    }
}

}  // namespace

std::optional<RunOptions> parseRunOptions(Arguments arguments, std::string_view system) {
    Request request;
    const std::vector<Flag> flags = flagTable(request);
    if (const auto others = parseFlags(arguments, flags); !others.empty()) {
        throw InputError(
            fmt::format("unexpected argument {}: disk images are not supported", quote(others[0])));
    }
    if (request.query != Request::Query::None) {
        answer(request.query, flags);
        return std::nullopt;
    }
    complete(request, system);
    return request;
}

}  // namespace glassbox::cli
