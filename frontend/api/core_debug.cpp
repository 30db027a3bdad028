// Core: what it borrows from the debugger.

#include "emu/debug/text.h"
#include "frontend/api/core.h"

namespace glassbox {

emu::Symbols& Machine::Core::symbols() { return bare_ ? bare_->symbols : session_->symbols(); }

emu::Debugger& Machine::Core::debugger() {
    machine();
    if (!debugger_) {
        debugger_.emplace(*control_, std::bind_front(&Core::symbols, this),
                          emu::Debugger::Options{.history = history_});
        isArmed_ = false;
        arm();
    }
    return *debugger_;
}

Stop Machine::Core::drive(const std::function<void(emu::Debugger&)>& command) {
    emu::Debugger& driver = debugger();
    const Running running{*this};
    isDriven_ = true;
    isArmed_ = false;
    driver.breakpoints().arm({});
    driver.forgetStop();
    try {
        for (command(driver); driver.isRunning() && !isStopRequested_ && !thrown_; driver.advance()) {
            callWithinInstruction(Callback::Looking, [this] { callSliceHooks(); });
        }
    } catch (...) {
        driver.pause();
        throw;
    }
    driver.pause();
    lastHooked_ = lastBlock_ = lastStop_ = std::nullopt;
    rethrow();
    if (std::optional<Stop> stop = callExceptionHooks()) {
        return *stop;
    }
    const emu::RunStop& stop = driver.lastStop();
    if (stop.cause == emu::RunStop::Cause::Breakpoint) {
        return {Stop::Reason::Breakpoint, 0, stop.text};
    }
    return stopFor(stop).value_or(Stop{Stop::Reason::Steps, 0, stop.text});
}

std::string Machine::Core::command(std::string_view line) {
    using Effect = frontend::Command::Effect;
    frontend::Shell& shell = bare_ ? bare_->shell : session_->shell();
    const std::string_view name = emu::trimmed(line);
    if (name == "quit" || name == "q" || name == "cont" || name == "c") {
        throw Error("a script runs a machine with run(), and ends it by destroying it");
    }
    std::string answer;
    const auto carryOut = [&](emu::Debugger& driver) { answer = frontend::textOf(shell.run(line, driver)); };
    if (frontend::Shell::effectOf(line) == Effect::Looks) {
        carryOut(debugger());
    } else {
        drive(carryOut);
    }
    emu::InputQueue typed;
    shell.exchange(typed);
    for (const emu::Channel channel : typed.filledChannels()) {
        push(channel, typed.take(channel, SIZE_MAX));
    }
    return answer;
}

}  // namespace glassbox
