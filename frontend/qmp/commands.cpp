// QMP's commands. Those that act are lines of the monitor's.

#include "frontend/qmp/commands.h"

#include <fmt/core.h>
#include <unistd.h>

#include <iomanip>
#include <sstream>

#include "frontend/base/program.h"
#include "frontend/commands/panel.h"

namespace glassbox::frontend::qmp {

namespace {

using emu::InputError;

std::string protect(const std::string& fileName) {
    return (std::ostringstream{} << std::quoted(fileName)).str();
}

// As the human monitor does, it leaves the debugger's choice of CPU alone.
std::string onChosenCpu(const Call& call, std::string_view line) {
    const i64 cpu = call.arguments.has("cpu-index") ? call.arguments.number("cpu-index") : 0;
    if (cpu < 0 || static_cast<u64>(cpu) >= call.machine().cpus().size()) {
        throw ClassedError("GenericError", "Parameter 'cpu-index' expects a CPU number");
    }
    const unsigned focus = call.machine().cpu().index();
    call.machine().focusOn(cpu);
    try {
        std::string text = textOf(call.shell.run(line, call.debugger));
        call.machine().focusOn(focus);
        return text;
    } catch (const InputError&) {
        call.machine().focusOn(focus);
        throw;
    }
}

Json negotiate(const Call& call) {
    if (call.arguments.has("enable") && !call.arguments.list("enable").empty()) {
        throw InputError(fmt::format("Capability {} not available", call.arguments.list("enable")[0].dump()));
    }
    return Json::object();
}

// What the command has to say of a failure is its answer.
Json runHumanCommand(const Call& call) {
    const std::string line = call.arguments.text("command-line");
    std::string text;
    try {
        text = onChosenCpu(call, line);
    } catch (const ClassedError&) {
        throw;
    } catch (const InputError& cause) {
        text = fmt::format("{}\n", cause.what());
    }
    std::string answer;
    for (const char letter : text) {
        answer += letter == '\n' ? "\r\n" : std::string{letter};
    }
    return answer;
}

Json saveMemory(const Call& call, std::string_view command) {
    const Arguments& given = call.arguments;
    onChosenCpu(call, fmt::format("{} {:#x} {:#x} {}", command, static_cast<u64>(given.number("val")),
                                  static_cast<u64>(given.number("size")), protect(given.text("filename"))));
    return Json::object();
}

Json dumpScreen(const Call& call) {
    const Arguments& given = call.arguments;
    return call.monitor(fmt::format("screendump {} -f {}", protect(given.text("filename")),
                                    given.has("format") ? given.choice("format", "ppm png") : "ppm"));
}

Json dumpCore(const Call& call) {
    constexpr std::string_view kFile = "file:";
    const Arguments& given = call.arguments;
    const std::string protocol = given.text("protocol");
    if (given.flag("paging") || !protocol.starts_with(kFile) ||
        (given.has("format") && given.text("format") != "elf")) {
        throw InputError(
            "a dump is an ELF file of physical memory, with paging false and the protocol file:");
    }
    return call.monitor("dump-guest-memory " + protect(protocol.substr(kFile.size())));
}

Json change(const Call& call, emu::DiskSpec medium) {
    const Arguments& given = call.arguments;
    const std::string drive = given.text(given.has("id") ? "id" : "device");
    const std::vector<devices::Tray*> trays = traysOf(call.machine());
    if (std::ranges::none_of(trays,
                             [&](const devices::Tray* tray) { return tray->driveLabel().drive == drive; })) {
        throw ClassedError("DeviceNotFound", fmt::format("Device '{}' not found", drive));
    }
    changeMedium({call.shell, call.debugger, call.machine()}, drive, std::move(medium), given.isOn("force"));
    return Json::object();
}

Json insertMedium(const Call& call) {
    using Format = emu::DiskSpec::Format;
    const Arguments& given = call.arguments;
    emu::DiskSpec medium{.path = fileNameIn(protect(given.text("filename")))};
    if (given.has("format")) {
        medium.format = given.choice("format", "raw qcow2") == "raw" ? Format::Raw : Format::Qcow2;
    }
    medium.isReadOnly = given.has("read-only-mode") &&
                        given.choice("read-only-mode", "retain read-only read-write") == "read-only";
    return change(call, medium);
}

Json describeStatus(const Call& call) {
    const bool isRunning = call.debugger.isRunning();
    const char* const rest = call.hasRun ? "paused" : "prelaunch";
    const char* const stopped = call.machine().fate() ? "shutdown" : rest;
    return {{"running", isRunning}, {"singlestep", false}, {"status", isRunning ? "running" : stopped}};
}

Json listCommands(const Call& /*call*/) {
    Json list = Json::array();
    for (const Verb& verb : verbs()) {
        list.push_back({{"name", verb.name}});
    }
    return list;
}

Json listCpus(const Call& call) {
    Json list = Json::array();
    for (const std::unique_ptr<emu::Cpu>& cpu : call.machine().cpus()) {
        list.push_back({{"cpu-index", cpu->index()},
                        {"qom-path", fmt::format("/machine/unattached/device[{}]", cpu->index())},
                        {"thread-id", getpid()},
                        {"target", call.facts.target}});
    }
    return list;
}

Json listDrives(const Call& call) {
    Json list = Json::array();
    for (const devices::Tray* tray : traysOf(call.machine())) {
        Json drive{{"device", tray->driveLabel().drive},
                   {"type", "unknown"},
                   {"removable", true},
                   {"locked", tray->isLocked()},
                   {"tray_open", false}};
        if (!tray->isEmpty()) {
            drive["inserted"] = {{"file", tray->path()}, {"ro", tray->isReadOnly()}};
        }
        list.push_back(drive);
    }
    return list;
}

Json listStreams(const Call& call) {
    Json list = Json::array();
    for (const auto& [label, filename] : call.facts.streams) {
        list.push_back({{"label", label}, {"filename", filename}, {"frontend-open", true}});
    }
    return list;
}

Json describeVnc(const Call& call) {
    if (call.facts.vncHost.empty()) {
        return {{"enabled", false}};
    }
    return {
        {"enabled", true}, {"host", call.facts.vncHost}, {"service", call.facts.vncPort}, {"auth", "none"}};
}

Json describeName(const Call& call) {
    return call.facts.name.empty() ? Json::object() : Json{{"name", call.facts.name}};
}

constexpr std::array kVerbs{
    Verb{"qmp_capabilities", "enable", negotiate},
    Verb{"quit", "", [](const Call& call) { return call.monitor("quit"); }},
    Verb{"stop", "", [](const Call& call) { return call.monitor("stop"); }},
    Verb{"cont", "", [](const Call& call) { return call.monitor("cont"); }},
    Verb{"system_reset", "", [](const Call& call) { return call.monitor("system_reset"); }},
    Verb{"system_powerdown", "", [](const Call& call) { return call.monitor("system_powerdown"); }},
    Verb{"inject-nmi", "", [](const Call& call) { return call.monitor("nmi"); }},
    Verb{"human-monitor-command", "command-line cpu-index", runHumanCommand},

    Verb{"send-key", "keys hold-time", sendKey},
    Verb{"input-send-event", "events head", sendEvents},
    Verb{"screendump", "filename format", dumpScreen},
    Verb{"memsave", "val size filename cpu-index",
         [](const Call& call) { return saveMemory(call, "memsave"); }},
    Verb{"pmemsave", "val size filename", [](const Call& call) { return saveMemory(call, "pmemsave"); }},
    Verb{"dump-guest-memory", "paging protocol format detach", dumpCore},
    Verb{"eject", "device id force", [](const Call& call) { return change(call, {}); }},
    Verb{"blockdev-change-medium", "device id filename format force read-only-mode", insertMedium},

    Verb{"query-block", "", listDrives},
    Verb{"query-chardev", "", listStreams},
    Verb{"query-commands", "", listCommands},
    Verb{"query-cpus-fast", "", listCpus},
    Verb{"query-dump", "", [](const Call& call) { return describeDump(call.shell); }},
    Verb{"query-kvm", "",
         [](const Call&) {
             return Json{{"enabled", false}, {"present", false}};
         }},
    Verb{"query-memory-size-summary", "",
         [](const Call& call) {
             return Json{{"base-memory", call.facts.ramBytes}};
         }},
    Verb{"query-name", "", describeName},
    Verb{"query-status", "", describeStatus},
    Verb{"query-target", "",
         [](const Call& call) {
             return Json{{"arch", call.facts.target}};
         }},
    Verb{"query-version", "", [](const Call&) { return describeVersion(); }},
    Verb{"query-vnc", "", describeVnc},
};

}  // namespace

Json Call::monitor(std::string_view line) const {
    shell.run(line, debugger);
    return Json::object();
}

std::span<const Verb> verbs() { return kVerbs; }

// Clients go by the version of QEMU whose commands these are.
Json describeVersion() {
    return {{"qemu", {{"major", 7}, {"minor", 2}, {"micro", 0}}},
            {"package", fmt::format("Glassbox {}", version())}};
}

Json describeDump(const Shell& shell) {
    const u64 bytes = shell.dumpedBytes();
    return {{"status", bytes != 0 ? "completed" : "none"}, {"completed", bytes}, {"total", bytes}};
}

}  // namespace glassbox::frontend::qmp
