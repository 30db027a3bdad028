#pragma once

#include "emu/debug/debugger.h"
#include "frontend/commands/reply.h"

namespace glassbox::frontend {

class Shell;

// What a command is given.
struct Request {
    Shell& shell;
    emu::Debugger& debugger;
    emu::Machine& machine;
    std::string_view argument;

    u64 number() const { return debugger.evaluate(argument); }
    u64 addressOrPc() const { return argument.empty() ? machine.cpu().pc() : number(); }
};

struct Command {
    // The window needs to know, since it asks before it alters the past.
    enum class Effect : u8 { Looks, Runs, Alters };

    std::string_view name;
    std::string_view argument;  // As the help shows it. In brackets if it may be left out.
    std::string_view help;
    std::function<Reply(const Request&)> run;  // Throws InputError.
    Effect effect = Effect::Looks;
    std::string_view alias;
};

// It may stand in double quotes, within which a backslash protects the next character.
std::string fileNameIn(std::string_view text);

// Those of every front end.
std::vector<Command> commandTable();

}  // namespace glassbox::frontend
