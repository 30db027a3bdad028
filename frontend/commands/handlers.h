#pragma once

#include "frontend/commands/command.h"

// The commands that are too long for their row in the table.
namespace glassbox::frontend {

// In code_commands.cpp.
Reply showInstructions(const Request& r);
Reply showInstructionIr(const Request& r);
Reply showRegionIr(const Request& r);
Reply showHostCode(const Request& r);
Reply stepOp(const Request& r);
Reply stepOpBack(const Request& r);
Reply goToStep(const Request& r);
Reply goToLastWrite(const Request& r);

// In machine_commands.cpp.
Reply resume(const Request& r);
Reply reset(const Request& r);
Reply chooseCpu(const Request& r);
Reply showStatus(const Request& r);
Reply showCpus(const Request& r);
Reply showDescriptorTables(const Request& r);
Reply showCallStack(const Request& r);
Reply showExceptions(const Request& r);
Reply showDevice(const Request& r);

// In console_commands.cpp.
Reply sendKeys(const Request& r);
Reply dumpScreen(const Request& r);

}  // namespace glassbox::frontend
