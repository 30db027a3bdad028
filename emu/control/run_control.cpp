#include "emu/control/run_control.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "emu/time/journal.h"

namespace glassbox::emu {

namespace {

using Cause = RunStop::Cause;
using Ending = Machine::Ending;
using Sequel = RunStop::Sequel;

enum Trait : u8 {
    kResets = 1 << 0,     // Hardware would reset.
    kCanBeHeld = 1 << 1,  // Rules::staysOn applies.
    kCutsShort = 1 << 2,  // It is not the guest's doing.
};

struct Meaning {
    Ending ending;
    Cause cause;
    u8 traits;
    std::string_view text;  // It may show the exit status.
};

constexpr std::array kMeanings{
    Meaning{Ending::PowerOff, Cause::Ended, kCanBeHeld, "The guest has powered off."},
    Meaning{Ending::Exit, Cause::Ended, 0, "The guest has exited with status {}."},
    Meaning{Ending::Crash, Cause::Crashed, kResets | kCanBeHeld,
            "The guest has crashed, and may not reboot."},
    Meaning{Ending::Reset, Cause::Ended, kResets | kCanBeHeld,
            "The guest asks for a reset, and may not reboot."},
    Meaning{Ending::StepLimit, Cause::Ended, kCutsShort, "The limit of steps is reached."},
    Meaning{Ending::Halted, Cause::Ended, 0, "The guest has halted, and nothing can wake it."},
    Meaning{Ending::Quit, Cause::Ended, kCutsShort, "Told to quit."},
    Meaning{Ending::Breakpoint, Cause::Breakpoint, kCutsShort, ""},
    Meaning{Ending::ExceptionLoop, Cause::Crashed, kCanBeHeld, ""},
    Meaning{Ending::OpDone, Cause::Stepped, kCutsShort, ""},
    Meaning{Ending::Replayed, Cause::EndOfRecording, kCutsShort, "The recording ends here."},
    Meaning{Ending::Departed, Cause::Departed, 0, ""},
    Meaning{Ending::Paused, Cause::Paused, kCutsShort, "A device has paused the machine."},
};

const Meaning& meaningOf(Ending ending) { return *std::ranges::find(kMeanings, ending, &Meaning::ending); }
bool has(Ending ending, Trait trait) { return (meaningOf(ending).traits & trait) != 0; }

}  // namespace

bool RunControl::isInPast() const { return journal_ != nullptr && journal_->isPast(); }

RunStop RunControl::stopFor(Ending ending) const {
    const Meaning& meaning = meaningOf(ending);
    RunStop stop{.cause = meaning.cause,
                 .text = fmt::format(fmt::runtime(meaning.text), machine_.exitStatus()),
                 .sequel = Sequel::Finish,
                 .ending = ending,
                 .hasCrashed = meaning.cause == Cause::Crashed,
                 .isCutShort = has(ending, kCutsShort)};
    if (ending == Ending::Exit) {
        stop.guestStatus = machine_.exitStatus();
    } else if (ending == Ending::Departed) {
        stop.text = outside_.departure();
    }
    const bool isFollowed = isInPast() && (stop.hasCrashed || ending == machine_.fate());
    if (stop.cause == Cause::Breakpoint || isFollowed || (has(ending, kResets) && rules_.reboots)) {
        stop.sequel = Sequel::GoOn;
    } else if (stop.cause == Cause::Stepped || stop.cause == Cause::Paused ||
               (has(ending, kCanBeHeld) && rules_.staysOn)) {
        stop.sequel = Sequel::Hold;
    }
    return stop;
}

RunStop RunControl::respondTo(Ending ending) {
    if (ending == Ending::Reset && rules_.reboots) {
        outside_.boot(machine_);
        return {.cause = Cause::Rebooted, .sequel = Sequel::GoOn};
    }
    return stopFor(ending);
}

std::optional<RunStop> RunControl::advance(u64 lastStep) {
    const std::optional<Ending> ending = machine_.advance(outside_, std::min(lastStep, rules_.stepLimit));
    if (!ending) {
        return std::nullopt;
    }
    if (ending == Ending::StepLimit && machine_.steps() < rules_.stepLimit) {
        return RunStop{Cause::Stepped};
    }
    if (ending == Ending::Halted &&
        lastStep != Machine::kNoStepLimit) {  // Only those steps are out of reach.
        return RunStop{.text = std::string{meaningOf(*ending).text}, .ending = *ending};
    }
    return respondTo(*ending);
}

std::optional<RunStop> RunControl::resumeFrom(const RunStop& stop) {
    const bool isShutDown = stop.cause == Cause::Crashed && has(stop.ending, kResets);
    const bool isOver = stop.cause == Cause::Ended || (isShutDown && !rules_.reboots);
    if (isOver && !(isInPast() && machine_.fate())) {
        RunStop refusal = stopFor(stop.ending);
        refusal.cause = Cause::Ended;
        return refusal;
    }
    if (isShutDown) {
        outside_.boot(machine_);
    }
    return std::nullopt;
}

void RunControl::reset() {
    if (journal_ != nullptr) {
        journal_->startNewFuture();
    }
    outside_.boot(machine_);
}

std::optional<RunStop> RunControl::respondToFate() {
    const std::optional<Ending> fate = machine_.fate();
    return fate ? std::optional{respondTo(*fate)} : std::nullopt;
}

}  // namespace glassbox::emu
