#pragma once

#include "frontend/qmp/arguments.h"
#include "frontend/qmp/server.h"

namespace glassbox::frontend::qmp {

struct Call {
    Shell& shell;
    emu::Debugger& debugger;
    const Facts& facts;
    const Arguments& arguments;
    bool hasRun;

    emu::Machine& machine() const { return debugger.machine(); }
    // Carries out a line from the monitor's table of commands.
    Json monitor(std::string_view line) const;
};

struct Verb {
    std::string_view name;
    std::string_view parameters;  // With spaces between them.
    Json (*run)(const Call&);
};

std::span<const Verb> verbs();
Json describeVersion();
Json describeDump(const Shell& shell);

// In input.cpp.
Json sendKey(const Call& call);
Json sendEvents(const Call& call);

}  // namespace glassbox::frontend::qmp
