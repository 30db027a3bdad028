#include "frontend/cli/monitor.h"

#include <fmt/core.h>

#include <algorithm>

#include "emu/debug/expression.h"
#include "emu/debug/memory_dump.h"
#include "emu/debug/text.h"
#include "emu/debug/views.h"
#include "emu/host/file.h"
#include "emu/io/keys.h"
#include "frontend/cli/flags.h"
#include "frontend/cli/screenshot.h"

namespace glassbox::cli {

using emu::InputError, emu::quote, emu::trimmed;

namespace {

const emu::Key& findKey(const std::string& name) {
    std::vector<std::string> names;
    for (const std::span<const emu::Key> table :
         {std::span<const emu::Key>{emu::kKeys}, {emu::kModifierKeys}}) {
        for (const emu::Key& key : table) {
            if (key.name == name) {
                return key;
            }
            names.emplace_back(key.name);
        }
    }
    throw InputError(fmt::format("there is no key {}{}", quote(name), suggestion(name, names)));
}

// They go down from the left, and up from the right. QEMU's time to hold them may follow.
std::vector<u8> strokesOf(std::string_view argument) {
    std::vector<u8> downs, ups;
    for (const std::string& name : emu::split(argument.substr(0, argument.find(' ')), "-")) {
        const std::vector<u8> down = findKey(name).bytes(true), up = findKey(name).bytes(false);
        downs.insert(downs.end(), down.begin(), down.end());
        ups.insert(ups.begin(), up.begin(), up.end());
    }
    downs.insert(downs.end(), ups.begin(), ups.end());
    return downs;
}

void dumpScreen(const emu::Machine& machine, const emu::FileClaims& claims, std::string_view argument) {
    if (machine.display() == nullptr) {
        throw InputError("the machine has no screen");
    }
    constexpr std::string_view kFormatFlag = " -f ";
    const std::size_t flag = argument.rfind(kFormatFlag);
    const std::string path{trimmed(argument.substr(0, flag))};
    std::string_view format = path.ends_with(".png") ? "png" : "ppm";
    if (flag != std::string_view::npos) {
        format = trimmed(argument.substr(flag + kFormatFlag.size()));
    }
    if (format != "png" && format != "ppm") {
        throw InputError(fmt::format("there is no format {}; choose png or ppm", quote(format)));
    }
    claims.check(emu::FileClaims::Use::Product, "screendump", path);
    emu::File{"screendump", path, emu::File::Mode::Create}.write(
        encodeImage(machine.display()->render(), fmt::format(".{}", format)));
}

}  // namespace

struct Monitor::Request {
    Monitor& monitor;
    Driver& driver;
    emu::Machine& machine;
    std::string_view argument;
    std::string answer;

    u64 number() const { return emu::Expression{argument, machine, driver.symbols()}.evaluate(); }
};

struct Monitor::Command {
    std::string_view name, alias;
    std::string_view argument;
    const char* help;
    void (*run)(Request&);
};

std::span<const Monitor::Command> Monitor::commands() {
    using Space = emu::MemoryView::Space;
    static constexpr std::array kCommands{
        Command{"quit", "q", "", "exit the emulator", [](Request& r) { r.monitor.quit(""); }},
        Command{"stop", "s", "", "pause the machine", [](Request& r) { r.driver.pause(); }},
        Command{"cont", "c", "", "let it go on",
                [](Request& r) {
                    const std::optional<emu::Machine::Ending> fate = r.machine.fate();
                    fate ? throw InputError("the machine has ended; it needs a system_reset")
                         : r.driver.resume();
                }},
        Command{"system_reset", "", "", "reset it", [](Request& r) { r.driver.reset(); }},
        Command{"info status", "", "", "whether it runs",
                [](Request& r) {
                    r.answer = fmt::format("VM status: {}{}\n", r.driver.isRunning() ? "running" : "paused",
                                           r.machine.fate() ? " (shutdown)" : "");
                }},
        Command{"info registers", "", "", "the registers of the chosen CPU",
                [](Request& r) { r.answer = emu::registerTable(r.machine.cpu()).text(); }},
        Command{"info cpus", "", "", "where each CPU is",
                [](Request& r) {
                    for (const std::unique_ptr<emu::Cpu>& cpu : r.machine.cpus()) {
                        r.answer += fmt::format("{} CPU #{}: pc={:#x}{}\n",
                                                cpu->index() == r.monitor.cpu_ ? '*' : ' ', cpu->index(),
                                                cpu->pc(), cpu->isIdle() ? " (halted)" : "");
                    }
                }},
        Command{"cpu", "", "NUMBER", "choose a CPU",
                [](Request& r) {
                    r.monitor.cpu_ = r.number() < r.machine.cpus().size()
                                         ? r.number()
                                         : throw InputError("there is no such CPU");
                }},
        Command{"print", "p", "EXPRESSION", "its value",
                [](Request& r) { r.answer = fmt::format("{:#x}\n", r.number()); }},
        Command{"x", "", "/FORMAT ADDRESS", "memory: a count, one of xduoci, and one of bhwg",
                [](Request& r) {
                    r.answer = dumpMemory(r.machine, r.driver.symbols(), Space::Virtual, r.argument);
                }},
        Command{"xp", "", "/FORMAT ADDRESS", "the same, at a physical address",
                [](Request& r) {
                    r.answer = dumpMemory(r.machine, r.driver.symbols(), Space::Physical, r.argument);
                }},
        Command{"sendkey", "", "KEYS", "press and release keys, such as ctrl-alt-delete",
                [](Request& r) {
                    std::ranges::copy(strokesOf(r.argument), std::back_inserter(r.monitor.keys_));
                }},
        Command{"screendump", "", "FILE [-f png|ppm]",
                "save the screen; by default as PNG if the name ends in .png",
                [](Request& r) { dumpScreen(r.machine, r.driver.claims(), r.argument); }},
        Command{"help", "?", "", "list the commands",
                [](Request& r) {
                    emu::Table table{"Commands"};
                    for (const Command& each : commands()) {
                        table.rows.push_back({fmt::format("{} {}", each.name, each.argument), each.help});
                    }
                    r.answer = table.text();
                }},
    };
    return kCommands;
}

void Monitor::print(emu::CharSink& output, std::string_view text) {
    for (const char letter : text) {
        if (letter == '\n') {
            output.put('\r');
        }
        output.put(letter);
    }
}

std::string Monitor::run(std::string_view line, Driver& driver) {
    std::vector<std::string> names;
    for (const Command& command : commands()) {
        names.emplace_back(command.name);
        for (const std::string_view name : {command.name, command.alias}) {
            const std::string_view rest = line.substr(std::min(name.size(), line.size()));
            if (name.empty() || !line.starts_with(name) ||
                !(rest.empty() || rest[0] == ' ' || rest[0] == '/')) {
                continue;
            }
            if (rest.empty() != command.argument.empty()) {
                throw InputError(fmt::format("expected {} {}", command.name, command.argument));
            }
            Request request{*this, driver, driver.machine(), trimmed(rest)};
            command.run(request);
            return request.answer;
        }
    }
    throw InputError(fmt::format("unknown command {}; see help{}", quote(line), suggestion(line, names)));
}

void Monitor::serve(Driver& driver) {
    for (const Line& line : std::exchange(lines_, {})) {
        emu::Machine& machine = driver.machine();
        const unsigned current = machine.cpu().index();
        machine.focusOn(cpu_);
        try {
            print(*line.output, trimmed(line.text).empty() ? "" : run(trimmed(line.text), driver));
        } catch (const InputError& cause) {
            print(*line.output, fmt::format("{}\n", cause.what()));
        }
        machine.focusOn(current);
        if (wantsToQuit()) {
            return;
        }
        print(*line.output, kPrompt);
    }
}

emu::Nanoseconds Monitor::prepareToWait(const emu::InputQueue& /*inputs*/,
                                        std::vector<pollfd>& /*descriptors*/) {
    return mayBringInput() ? emu::Nanoseconds{0} : emu::kNever;
}

void Monitor::exchange(emu::InputQueue& inputs) {
    inputs.push(emu::Channel::Keyboard, std::exchange(keys_, {}));
}

}  // namespace glassbox::cli
