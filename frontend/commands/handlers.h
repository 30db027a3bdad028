#pragma once

#include "frontend/commands/command.h"

// The parts of the table of commands.
namespace glassbox::frontend {

// Each family is in the file of its name.
std::vector<Command> sourceCommands();
std::vector<Command> controlCommands();
std::vector<Command> breakCommands();
std::vector<Command> viewCommands();
std::vector<Command> codeCommands();
std::vector<Command> panelCommands();
std::vector<Command> dumpCommands();

// In code_commands.cpp.
Record instructionAt(const Request& r, u64 address, const std::string& prefix = "");
Reply listing(const std::vector<emu::IrLine>& lines);
Reply showInstructionIr(const Request& r);

// In machine_commands.cpp.
Reply resume(const Request& r);
Reply reset(const Request& r);
Reply saveSnapshot(const Request& r);
Reply loadSnapshot(const Request& r);
Reply chooseCpu(const Request& r);
Reply showStatus(const Request& r);
Reply showCpus(const Request& r);
Reply showExceptions(const Request& r);

// In console_commands.cpp.
Reply sendKeys(const Request& r);
Reply moveMouse(const Request& r);
Reply setMouseButtons(const Request& r);
Reply dumpScreen(const Request& r);

}  // namespace glassbox::frontend
