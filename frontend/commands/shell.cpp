#include "frontend/commands/shell.h"

#include <fmt/core.h>

#include <iomanip>
#include <sstream>
#include <utility>

#include "emu/debug/text.h"
#include "emu/host/file.h"
#include "frontend/base/flags.h"

namespace glassbox::frontend {

namespace {

struct Call {
    const Command& command;
    std::string_view argument;
};

// What follows the name, if the line starts with it. A format such as /4x needs no space before it.
std::optional<std::string_view> argumentAfter(std::string_view name, std::string_view line) {
    if (name.empty() || !line.starts_with(name)) {
        return std::nullopt;
    }
    const std::string_view rest = line.substr(name.size());
    return rest.empty() || rest[0] == ' ' || rest[0] == '/' ? std::optional{emu::trimmed(rest)}
                                                            : std::nullopt;
}

Call parse(std::string_view line, std::span<const Command> commands) {
    std::vector<std::string> names;
    for (const Command& command : commands) {
        names.emplace_back(command.name);
        for (const std::string_view name : {command.name, command.alias}) {
            const std::optional<std::string_view> argument = argumentAfter(name, line);
            if (!argument) {
                continue;
            }
            if (!command.argument.starts_with('[') && argument->empty() != command.argument.empty()) {
                throw emu::InputError(fmt::format("expected {} {}", command.name, command.argument));
            }
            return {command, *argument};
        }
    }
    throw emu::InputError(
        fmt::format("unknown command {}; see help{}", emu::quote(line), suggestion(line, names)));
}

Reply helpFor(std::span<const Command> commands) {
    emu::Table table{"Commands"};
    for (const Command& command : commands) {
        table.rows.push_back(
            {fmt::format("{} {}", command.name, command.argument), std::string{command.help}});
    }
    return {table};
}

// The last of them refers to the list.
void listCommands(std::vector<Command>& commands, std::span<const Command> ownCommands) {
    commands = commandTable();
    commands.insert(commands.end(), ownCommands.begin(), ownCommands.end());
    commands.push_back({.name = "help",
                        .help = "list the commands",
                        .run = [&commands](const Request&) { return helpFor(commands); },
                        .alias = "?"});
}

}  // namespace

std::string fileNameIn(std::string_view text) {
    std::string name{emu::trimmed(text)};
    if (name.size() >= 2 && name.starts_with('"') && name.ends_with('"')) {
        std::istringstream{name} >> std::quoted(name);
    }
    if (name.empty() || name.find('\0') != std::string::npos) {
        throw emu::InputError("expected the name of a file");
    }
    return name;
}

Reply Shell::run(std::string_view line, emu::Debugger& debugger, std::span<const Command> ownCommands) {
    std::vector<Command> commands;
    listCommands(commands, ownCommands);
    const Call call = parse(emu::trimmed(line), commands);
    return call.command.run({*this, debugger, debugger.machine(), call.argument});
}

Command::Effect Shell::effectOf(std::string_view line) {
    std::vector<Command> commands;
    listCommands(commands, {});
    return parse(emu::trimmed(line), commands).command.effect;
}

emu::Nanoseconds Shell::prepareToWait(const emu::InputQueue& /*inputs*/,
                                      std::vector<pollfd>& /*descriptors*/) {
    return mayBringInput() ? emu::Nanoseconds{0} : emu::kNever;
}

void Shell::exchange(emu::InputQueue& inputs) {
    for (const auto& [channel, bytes] : std::exchange(posted_, {})) {
        inputs.push(channel, bytes);
    }
}

}  // namespace glassbox::frontend
