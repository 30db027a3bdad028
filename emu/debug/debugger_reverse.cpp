// Debugger: going back.

#include <algorithm>
#include <utility>

#include "emu/base/input_error.h"
#include "emu/debug/debugger.h"
#include "emu/debug/views.h"
#include "emu/processor/lifter.h"

namespace glassbox::emu {

using Cause = Debugger::Stop::Cause;
using Ending = Machine::Ending;
using Flow = Disassembly::Flow;
using Quarry = Traveller::Quarry;

namespace {

// Looking at a register after each step is slow. Further back than this, it is looked at once in a stride.
constexpr u64 kExactSteps = 1 << 20, kStride = 1 << 12;

// The addresses from which a call would return to `pc`.
std::vector<u64> callsBefore(Machine& machine, u64 pc) {
    std::vector<u64> calls;
    CodeLocation location = machine.cpu().inspector().location();
    for (unsigned length = 1; length <= Lifter::kLongestInstruction; ++length) {
        location.pc = pc - length;
        const Disassembly instruction = disassemble(machine, location).instruction;
        if (instruction.flow == Flow::Call && instruction.length == length) {
            calls.push_back(location.pc);
        }
    }
    return calls;
}

}  // namespace

Traveller& Debugger::setOut() {
    if (!traveller_) {
        throw InputError("no history is kept, so there is no going back");
    }
    pause();
    rememberRegisters();
    stop_ = {};
    goal_ = Goal{.kind = Goal::Kind::Travel, .cpu = &machine_.cpu()};
    return *traveller_;
}

// The present may be where the guest has ended.
void Debugger::arrive(Stop stop) {
    caught_.clear();
    if (const std::optional<Ending> fate = machine_.fate()) {
        react(*fate, *goal_);
    }
    if (goal_) {
        if (machine_.executor().stepper() == nullptr) {
            machine_.focusOn(stop.cpu.value_or(machine_.nextCpu().index()));
        }
        halt(std::move(stop));
    }
}

void Debugger::arriveAt(u64 step, const Stop& stop) {
    traveller_->seek(step, [this, stop] { arrive(stop); });
}

void Debugger::arriveAtFind(std::optional<u64> step) {
    arriveAt(step.value_or(0), step ? find_ : Stop{Cause::StartOfHistory, "History begins here."});
}

void Debugger::goTo(u64 step) {
    setOut();
    arriveAt(step, {Cause::Stepped});
}

// A watchpoint that stops before its access is the mirror of that going back, since gdb then steps over it.
Quarry Debugger::breakpointQuarry(u64 origin) {
    const auto arm = [this] {
        caught_.clear();
        lastCodeHit_ = {};
        installBreakpoints();
    };
    const auto examine = [this, origin](Ending ending) -> std::optional<u64> {
        const std::optional<Stop> hit = findHit(ending);
        const u64 steps = machine_.steps();
        if (!hit || (!hit->access && steps == origin)) {
            return std::nullopt;
        }
        find_ = *hit;
        if (!hit->access) {
            return steps;
        }
        return breakpoints_.at(watchIds_[hit->access->index]).watch.stopsBefore ? steps + 1 : steps - 1;
    };
    return {.arm = arm, .examine = examine};
}

void Debugger::runBack() {
    const Moment now = machine_.moment();
    const u64 origin = now.steps + (now.ops != 0 ? 1 : 0);
    Traveller& traveller = setOut();
    if (breakpoints_.empty() && magicEncodings_.empty()) {
        return arriveAtFind(std::nullopt);
    }
    traveller.search(breakpointQuarry(origin), std::min(origin, history()->journal().present().steps),
                     std::bind_front(&Debugger::arriveAtFind, this));
}

// Only a watchpoint is worth reporting, as gdb would otherwise miss it.
void Debugger::stepInstructionBack() {
    const Moment now = machine_.moment();
    Traveller& traveller = setOut();
    if (now.ops != 0) {
        return arriveAt(now.steps, {Cause::Stepped});
    }
    if (now.steps == history()->firstStep()) {
        return arriveAtFind(std::nullopt);
    }
    Quarry quarry = breakpointQuarry(now.steps);
    quarry.first = watchIds_.empty() ? now.steps : now.steps - 1;
    traveller.search(quarry, now.steps, [this, now](std::optional<u64> found) {
        const bool isWatched = found && find_.access;
        isWatched ? arriveAtFind(found) : arriveAt(now.steps - 1, {Cause::Stepped});
    });
}

void Debugger::takeOps(u64 count) {
    while (machine_.moment().ops < count && machine_.takeOp()) {
    }
    arrive({Cause::Stepped});
}

// To find the last op of the step before, that step is taken op by op, and then again.
void Debugger::stepOpBack() {
    const Moment now = machine_.moment();
    Traveller& traveller = setOut();
    if (now.ops != 0) {
        return traveller.seek(now.steps, [this, now] { takeOps(now.ops - 1); });
    }
    if (now.steps == history()->firstStep()) {
        return arriveAtFind(std::nullopt);
    }
    traveller.seek(now.steps - 1, [this, step = now.steps - 1] {
        u64 count = 0;
        while (machine_.takeOp()) {
            ++count;
        }
        traveller_->seek(step, [this, count] { takeOps(count); });
    });
}

void Debugger::stepOverBack() {
    const Moment now = machine_.moment();
    if (now.ops != 0 || history() == nullptr || now.steps == history()->firstStep()) {
        return stepInstructionBack();
    }
    const Cpu& cpu = machine_.cpu();
    const u64 pc = cpu.pc(), stack = stackAddress(cpu);
    const u64 exceptions = cpu.exceptions().total(), returns = cpu.exceptions().returns();
    const std::vector<u64> calls = callsBefore(machine_, pc);
    setOut().seek(now.steps - 1, [=, this, &cpu] {
        if (&machine_.nextCpu() != &cpu) {
            return arrive({Cause::Stepped});
        }
        machine_.focusOn(cpu.index());
        const GuestLine last = disassemble(machine_, inspector().location());
        const Flow flow = cpu.exceptions().total() == exceptions ? last.instruction.flow : Flow::Next;
        const bool hasReturned = flow == Flow::Return && pc != last.guestAddress + last.instruction.length;
        if (flow == Flow::Repeat) {
            goal_->destinations = {cpu.pc()};
        } else if (hasReturned && cpu.exceptions().returns() != returns) {
            interruptedPc_ = pc;
            goal_->destinations = calls;
            goal_->leastStackAddress = stack;
        } else if (hasReturned && !calls.empty()) {
            goal_->destinations = calls;
            // A function may take its arguments off the stack.
            goal_->leastStackAddress = std::min(stack, stackAddress(cpu) + 1);
        } else {
            return arrive({Cause::Stepped});
        }
        searchForCaller(now.steps);
    });
}

// A recursive call comes from the same address with a deeper stack, and so does each further repeat of a
// string instruction, with the same.
void Debugger::searchForCaller(u64 origin) {
    Quarry quarry = breakpointQuarry(origin);
    quarry.examine = [this, examineBreakpoints = quarry.examine](Ending ending) -> std::optional<u64> {
        const Cpu& cpu = machine_.cpu();
        const bool isInterrupted = std::ranges::any_of(caught_, [this](const ExceptionRecord& record) {
            return record.from.pc == interruptedPc_ && record.kind != ExceptionRecord::Kind::SystemCall;
        });
        const bool isAtCall = ending == Ending::Breakpoint && caught_.empty() &&
                              lastCodeHit_ != std::pair{machine_.steps() - 1, cpu.pc()} &&
                              std::ranges::count(goal_->destinations, cpu.pc()) != 0 &&
                              stackAddress(cpu) >= goal_->leastStackAddress;
        const std::optional<u64> hit = examineBreakpoints(ending);
        if (hit || &cpu != goal_->cpu || !(isInterrupted || isAtCall)) {
            return hit;
        }
        find_ = {Cause::Stepped};
        return machine_.steps() - (isInterrupted ? 1 : 0);
    };
    traveller_->search(quarry, origin, [this, origin](std::optional<u64> found) {
        found ? arriveAtFind(found) : arriveAt(origin - 1, {Cause::Stepped});
    });
}

// The bytes are followed where they lie now, whatever address they were written by.
void Debugger::goToLastWrite(MemoryView::Space space, u64 address, u64 bytes) {
    const std::optional<u64> physical = memory(space).physical(address);
    if (!physical) {
        throw InputError(fmt::format("nothing is mapped at {:#x}", address));
    }
    bytes = std::clamp<u64>(bytes, 1, ir::kPageSize - *physical % ir::kPageSize);
    const std::optional<u64> offset = machine_.bus().ramOffset(*physical, bytes, true);
    const auto byDevice = std::make_shared<bool>();
    const auto noteModification = [=, this](u64 first, u64 count) {
        if (offset && first < *offset + bytes && *offset < first + count) {
            *byDevice = true;
            machine_.end(Ending::Breakpoint);
        }
    };
    const auto arm = [=, this] {
        *byDevice = false;
        machine_.executor().setWatchpoints({{Watchpoint::Space::Physical, *physical, *physical + bytes - 1}});
        machine_.bus().ram().onModify(noteModification);
    };
    const auto examine = [=, this](Ending) -> std::optional<u64> {
        const std::vector<WatchHit> hits = machine_.executor().takeWatchHits();
        if (!std::exchange(*byDevice, false) && hits.empty()) {
            return std::nullopt;
        }
        find_ = {Cause::Found,
                 hits.empty()
                     ? fmt::format("A device or a loader writes to {:#x} next.", address)
                     : fmt::format("This step writes {:#x} over {:#x}.", hits.back().value, address)};
        return std::max<u64>(machine_.steps(), 1) - 1;
    };
    const Moment now = machine_.moment();
    setOut().search(
        {.frame = offset ? std::optional{frameAt(*offset)} : std::nullopt, .arm = arm, .examine = examine},
        now.steps, [this, now](std::optional<u64> found) { arriveAtWrite(found, now.steps); });
}

void Debugger::goToLastWrite(std::string_view what) {
    const std::string_view name = what.substr(what.starts_with('$') ? 1 : 0);
    const std::vector<RegisterAlias> aliases = inspector().registerAliases();
    if (const auto alias = std::ranges::find(aliases, name, &RegisterAlias::name); alias != aliases.end()) {
        return goToLastChange(alias->index);
    }
    if (const std::optional<unsigned> index = machine_.cpu().findRegister(name)) {
        return goToLastChange(*index);
    }
    const std::size_t comma = what.find(',');
    goToLastWrite(MemoryView::Space::Virtual, evaluate(what.substr(0, comma)),
                  comma == std::string_view::npos ? 1 : evaluate(what.substr(comma + 1)));
}

void Debugger::arriveAtWrite(std::optional<u64> step, u64 origin) {
    step ? arriveAtFind(step) : arriveAt(origin, {Cause::Found, "History holds no write to it."});
}

Quarry Debugger::changeQuarry(unsigned registerIndex, u64 first, u64 stride) {
    using Sample = std::pair<u64, ir::Bits>;
    const auto sampled = std::make_shared<Sample>();
    const auto sample = [=, this] {
        return std::exchange(*sampled, {machine_.steps(), goal_->cpu->readRegister(registerIndex)});
    };
    const auto examine = [=](Ending) {
        const Sample before = sample();
        return before.second != sampled->second ? std::optional{before.first} : std::nullopt;
    };
    return {.first = first, .stride = stride, .arm = sample, .examine = examine};
}

void Debugger::goToLastChange(unsigned registerIndex) {
    const u64 origin = machine_.moment().steps, near = origin - std::min(origin, kExactSteps);
    const auto conclude = [this, origin](std::optional<u64> found) { arriveAtWrite(found, origin); };
    const auto refine = [=, this](std::optional<u64> found) {
        found ? traveller_->search(changeQuarry(registerIndex, *found, 1), *found + kStride, conclude)
              : conclude(found);
    };
    setOut();
    find_ = {Cause::Found,
             fmt::format("This step changes {}.", machine_.cpu().registers()[registerIndex].name)};
    traveller_->search(changeQuarry(registerIndex, near, 1), origin, [=, this](std::optional<u64> found) {
        found ? conclude(found) : traveller_->search(changeQuarry(registerIndex, 0, kStride), near, refine);
    });
}

}  // namespace glassbox::emu
